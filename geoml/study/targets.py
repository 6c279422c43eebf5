"""Several targets as several studies on one split."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import pandas as pd

from geoml.data.loading.all_rows import AllRows, all_rows
from geoml.data.loading.targets import Wanted, load_targets
from geoml.errors import UserError
from geoml.spec.document import Document
from geoml.spec.frame import frame_as_table
from geoml.spec.load import SpecSource, read_document, validate
from geoml.spec.targets import by_target
from geoml.study.partition import partition_of_rows, partition_table
from geoml.study.prepare import Study, columns_named, prepare_document, study_of


@dataclass(frozen=True)
class Studies:
    by_target: dict[str, Study]
    rows: AllRows
    document: Document

    def spec(self) -> dict[str, Any]:
        """The spec that gives these studies again from `rows`. The defaults stand in each study's own."""
        studies = self.by_target
        dataset = self.rows.copy_settings()
        checks = {name: list(study.spec.checks) for name, study in studies.items()}
        return self.document.content | {"dataset": dataset, "checks": checks}


def each_study(studies: Study | Studies) -> list[Study]:
    return [studies] if isinstance(studies, Study) else list(studies.by_target.values())


def prepare_any(
    source: SpecSource, overrides: Sequence[str] = (), data: pd.DataFrame | None = None
) -> Study | Studies:
    """`data` takes the place of the spec's table."""
    document = read_document(source, overrides)
    with nullcontext() if data is None else frame_as_table(document, data):
        return _prepare_targets(document)


def _prepare_targets(document: Document) -> Study | Studies:
    targets = by_target(document)
    if len(targets) == 1:
        return prepare_document(targets[0].document)
    specs = [validate(each.document) for each in targets]
    loaded = load_targets(
        [
            Wanted(spec.dataset, each.own_features, columns_named(spec))
            for spec, each in zip(specs, targets, strict=True)
        ],
        part_column=specs[0].split.column,
        locate=lambda key: document.locate(key.split(".")),
    )
    rows = all_rows(loaded)
    blocks = rows.blocks(specs[0].split.keep_replicates)
    # A check on the test part asks for one, whichever target it names.
    checks = tuple(line for spec in specs for line in spec.checks)
    shared = partition_table(
        specs[0].model_copy(update={"checks": checks}), rows.stand_in(blocks), document, blocks
    )
    studies = {}
    for spec, each, table, own in zip(specs, targets, rows.tables, rows.rows, strict=True):
        name = table.schema.target.name
        try:
            studies[name] = study_of(spec, table, partition_of_rows(shared, own), each.document)
        except UserError as error:
            raise UserError(*(f"{problem} (For the target {name}.)" for problem in error.problems)) from None
    return Studies(studies, rows, document)
