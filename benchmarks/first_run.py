"""A spec of only a path and a target, and the flagship study: whole processes on two cores, with the report.

python benchmarks/first_run.py [--beside CLONE]
CLONE is a checkout of another commit, which is run in the same environment and on its own flagship.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from measure import ROOT, median_of

REPEATS = 3
CORES = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--beside", type=Path, nargs="*", default=[], metavar="CLONE")
    clones = [ROOT, *parser.parse_args().beside]
    with tempfile.TemporaryDirectory() as folder:
        concrete = Path(folder) / "concrete.json"
        dataset = {"path": str(ROOT / "data" / "concrete.csv"), "target": "compressive_strength"}
        concrete.write_text(json.dumps({"dataset": dataset}))
        for clone in clones:
            geoml = ["env", f"PYTHONPATH={clone.resolve()}", sys.executable, "-P", "-m", "geoml"]
            for spec in (concrete, clone / "configs" / "grout_wae_js.yaml"):
                for options in ([], ["--no-report"]):
                    run = median_of(
                        REPEATS, [*geoml, "run", spec, "--quiet", "--out", folder, *options], cores=CORES
                    )
                    print(clone.name, spec.stem, *options, f"{run.wall:.1f} s, {run.cpu:.1f} s of CPU")


if __name__ == "__main__":
    main()
