"""The files that a run starts from, and the study that they give back when it is resumed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from geoml.errors import UserError
from geoml.runs.folder import Run
from geoml.runs.layout import DATA, FORMAT, SPEC, Matrix
from geoml.runs.writer import Files, checksums, csv_bytes, record_files, spec_bytes, table_file
from geoml.study.describe import excluded_table, row_table
from geoml.study.facts import opening_facts
from geoml.study.prepare import Study, prepare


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
    info |= {"checksums": checksums(files), "tables": ["rows", "excluded"]}
    info["data"]["sha256"] = info["checksums"][DATA]
    return info, files


def stamp_of(info: Mapping[str, Any]) -> str:
    """Equal for runs of the same spec on the same rows."""
    return info["checksums"][SPEC] + info["checksums"][DATA]


def saved_study(run: Run) -> Study:
    for member, checksum in run.info["checksums"].items():
        file = run.path / member
        if not file.is_file() or checksums({member: file.read_bytes()})[member] != checksum:
            raise UserError(
                f"{file} was {'edited' if file.exists() else 'removed'} after the run began, so the run "
                f"cannot go on. Put it back as it was, or start anew: geoml run {run.path / SPEC}"
            )
    study = prepare(run.path / SPEC)
    table, matrix = study.table, run.matrix
    if not (np.array_equal(table.X, matrix.X, equal_nan=True) and np.array_equal(table.y, matrix.y)):
        raise UserError(
            f"{run.path / DATA} no longer reads as it did when the run began. "
            "Resume with the library versions in its run.json, or start anew."
        )
    # Only the user's own file knew where its rows stood.
    return replace(study, table=replace(table, file_rows=run.table("rows")["file_row"].to_numpy()))
