# Runs a study only when its spec or its table has changed, and fails when one of its `checks` does.
#   make SPEC=study.yaml DATA=lab.xlsx
SPEC ?= cluster.yaml
OUT ?= runs

# With a default here, a change to another spec's table would pass unseen.
ifndef DATA
$(error Name the table that $(SPEC) reads, as in: make SPEC=$(SPEC) DATA=lab.xlsx)
endif

# A failed run leaves no target behind, so the next `make` fails too.
.DELETE_ON_ERROR:

# The target holds the path of the run folder.
$(OUT)/$(notdir $(SPEC)).latest: $(SPEC) $(DATA)
	mkdir -p $(OUT)
	geoml run $(SPEC) --out $(OUT) > $@
