"""The files that a run starts from, and the study that they give back when it is resumed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from geoml.errors import UserError
from geoml.runs.folder import Run
from geoml.runs.layout import DATA, FORMAT, SPEC, TABLES, Matrix
from geoml.runs.writer import Files, changed, checksums, csv_bytes, record_files, spec_bytes, table_file
from geoml.study.lifecycle.opening_info import opening_facts
from geoml.study.prepare import Study, prepare
from geoml.study.results.describe import excluded_table, row_table

OPENING_TABLES = ("rows", "excluded")


def opening_files(study: Study) -> tuple[dict[str, Any], Files]:
    """What run.json says at first, and the other files of a new folder."""
    table, synthetic = study.table, study.spec.dataset.synthetic
    dataset = table.copy_settings.model_copy(update={"path": DATA})
    files = {
        SPEC: spec_bytes(study.spec.model_copy(update={"dataset": dataset}).model_dump(mode="json")),
        DATA: csv_bytes(table.frame),
        **table_file("rows", row_table(study), synthetic),
        **table_file("excluded", excluded_table(table), synthetic),
        **record_files("matrix", Matrix(table.X, table.y)),
    }
    info: dict[str, Any] = {"format": FORMAT, "status": "running", **opening_facts(study)}
    info |= {"checksums": checksums(files), "tables": OPENING_TABLES}
    info["data"]["sha256"] = info["checksums"][DATA]
    return info, files


def stamp_of(info: Mapping[str, Any]) -> str:
    """Equal for runs of the same spec on the same rows."""
    return info["checksums"][SPEC] + info["checksums"][DATA]


def saved_study(run: Run) -> Study:
    _refuse_changes(run)
    study = prepare(run.path / SPEC)
    table, matrix = study.table, run.matrix
    if not (np.array_equal(table.X, matrix.X, equal_nan=True) and np.array_equal(table.y, matrix.y)):
        raise UserError(
            f"{run.path / DATA} no longer reads as it did when the run began. "
            "Resume with the library versions in its run.json, or start anew."
        )
    # Only the user's own file knew where its rows stood.
    return replace(study, table=replace(table, file_rows=run.table("rows")["file_row"].to_numpy()))


def _refuse_changes(run: Run) -> None:
    if link := next((path for path in run.path.rglob("*") if path.is_symlink()), None):
        raise UserError(f"{link} is a link, and resuming would write through it. Remove it first.")
    members = [SPEC, DATA, *(f"{TABLES}/{name}.csv" for name in OPENING_TABLES)]
    if files := changed(run.path, {member: run.info["checksums"].get(member) for member in members}):
        raise UserError(
            f"{files[0]} was {'edited' if files[0].exists() else 'removed'} after the run began, so the run "
            f"cannot go on. Put it back as it was, or start anew: geoml run {run.path / SPEC}"
        )
