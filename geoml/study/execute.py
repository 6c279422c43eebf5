"""A run from start to finish: its folder, its status, and what is written when."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from geoml.errors import UserError
from geoml.runs.folder import Run
from geoml.runs.layout import DATA, Matrix
from geoml.runs.writer import RunWriter, new_folder
from geoml.study.describe import excluded_table, row_table
from geoml.study.facts import opening_facts
from geoml.study.planning import estimated_seconds
from geoml.study.prepare import Study
from geoml.study.progress import Progress
from geoml.study.results import conduct
from geoml.study.tasks import Rows
from geoml.study.workers import Workers


@dataclass(frozen=True)
class Options:
    """How to run. None of it changes a table."""

    jobs: int | None = None
    report: bool = True


def start(study: Study, out: Path, options: Options, progress: Progress) -> Run:
    facts = opening_facts(study)
    writer = RunWriter(new_folder(out, study.spec.name), facts)
    try:
        _write_inputs(study, writer)
        _finish(study, writer, options, progress)
    except UserError:
        shutil.rmtree(writer.path)
        raise
    except KeyboardInterrupt:
        writer.update(status="interrupted")
        raise
    except Exception as error:
        writer.update(status="failed", error=f"{type(error).__name__}: {error}")
        raise
    return Run(writer.path)


def _write_inputs(study: Study, writer: RunWriter) -> None:
    table = study.table
    dataset = table.copy_settings.model_copy(update={"path": DATA})
    writer.write_spec(study.spec.model_copy(update={"dataset": dataset}).model_dump(mode="json"))
    data = writer.info["data"] | {"sha256": writer.write_data(table.frame)}
    writer.write_table("rows", row_table(study))
    writer.write_table("excluded", excluded_table(table))
    writer.write_record("matrix", Matrix(table.X, table.y))
    writer.update(data=data, tables=["rows", "excluded"])


def _finish(study: Study, writer: RunWriter, options: Options, progress: Progress) -> None:
    began = time.perf_counter()
    table, seconds = study.table, estimated_seconds(study)
    rows = Rows(
        table.X,
        table.y,
        table.schema.inputs,
        table.schema.target.name,
        study.partition.blocks,
        table.groups is not None,
        table.file_rows,
    )
    progress.begin(seconds)
    with Workers(rows, options.jobs, seconds, progress) as workers:
        results = conduct(study, workers)
    for name, frame in results.tables.items():
        writer.write_table(name, frame)
    writer.write_record("models", results.models)
    timings = {"jobs": workers.jobs, "study_seconds": round(time.perf_counter() - began, 3)}
    writer.update(
        **results.facts,
        tables=[*writer.info["tables"], *results.tables],
        notices=[*writer.info["notices"], *results.notices],
        timings=timings,
    )
    if options.report:
        from geoml.report.build import write_report

        progress.stage("Drawing the report")
        began = time.perf_counter()
        writer.info["notices"] += write_report(Run(writer.path), workers.jobs)
        timings["report_seconds"] = round(time.perf_counter() - began, 3)
    writer.update(status="complete")
