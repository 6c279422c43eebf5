"""The files that a run starts from, and the study that they give back when it is resumed."""

from dataclasses import replace

import numpy as np

from geoml.data.write import csv_bytes
from geoml.errors import UserError
from geoml.runs.checksums import changed_files
from geoml.runs.folder import Folder, Run
from geoml.runs.layout import DATA, FORMAT, SPEC, TABLES, Matrix
from geoml.runs.writer import Files, record_files, spec_bytes, table_file
from geoml.shell import quoted
from geoml.study.prepare import Study, prepare
from geoml.study.results.describe import excluded_table, row_table

OPENING_TABLES = ("rows", "excluded")


def opening_files(study: Study) -> Files:
    """The files of a new folder, but for run.json."""
    table = study.table
    synthetic = study.spec.dataset.synthetic
    dataset = table.copy_settings.model_copy(update={"path": DATA})
    spec = study.spec.model_copy(update={"dataset": dataset})
    return {
        SPEC: spec_bytes(spec.model_dump(mode="json")),
        DATA: csv_bytes(table.frame),
        **table_file("rows", row_table(study), synthetic),
        **table_file("excluded", excluded_table(table), synthetic),
        **record_files("matrix", Matrix(table.X, table.measured)),
    }


def saved_study(run: Run) -> Study:
    refuse_older_format(run)
    refuse_changes(run)
    return same_study(run, prepare(run.path / SPEC))


def same_study(run: Run, study: Study) -> Study:
    """The study that was prepared again, once it is known to have the run's rows."""
    table = study.table
    same_inputs = np.array_equal(table.X, run.matrix.X, equal_nan=True)
    same_target = np.array_equal(table.measured, run.matrix.y)
    if not (same_inputs and same_target):
        raise UserError(
            f"{run.path / DATA} no longer reads as it did when the run began. "
            "Resume with the library versions in its run.json, or start anew."
        )
    # Only the user's own file knew where its rows stood.
    file_rows = run.table("rows")["file_row"].to_numpy()
    return replace(study, table=replace(table, file_rows=file_rows))


def refuse_older_format(run: Folder) -> None:
    if run.metadata.format < FORMAT:
        raise UserError(
            f"{run.path} was begun by geoml {run.metadata.versions['geoml']}, whose fits and defaults differ "
            "from this release's, so the two cannot share a run.",
            f"Resume it with that release, or start anew: geoml run {quoted(run.path / SPEC)}",
        )


def refuse_changes(run: Run) -> None:
    for path in run.path.rglob("*"):
        if path.is_symlink():
            raise UserError(f"{path} is a link, and resuming would write through it. Remove it first.")
    members = [SPEC, DATA, *(f"{TABLES}/{name}.csv" for name in OPENING_TABLES)]
    checksums = {member: run.metadata.checksums.get(member, "") for member in members}
    for file in changed_files(run.path, checksums):
        fate = "edited" if file.exists() else "removed"
        raise UserError(
            f"{file} was {fate} after the run began, so the run "
            f"cannot go on. Put it back as it was, or start anew: geoml run {quoted(run.path / SPEC)}"
        )
