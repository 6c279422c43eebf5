"""What run.json says of a study before it starts."""

from pathlib import Path

from geoml.engine.allocation import slurm_job
from geoml.engine.versions import library_versions
from geoml.optimizers import ALGORITHMS
from geoml.runs.info import DataInfo, KindInfo, RunInfo, time_now
from geoml.runs.layout import DATA, FORMAT
from geoml.runs.writer import Files, checksums
from geoml.spec.candidates import kind_of, libraries_of, named_optimizers
from geoml.study.lifecycle.opening import OPENING_TABLES
from geoml.study.prepare import Study
from geoml.study.results.notices import data_notices


def opening_info(study: Study, files: Files, report: bool) -> RunInfo:
    """`files` are the folder's first, and `report` says whether one is asked for."""
    recorded = checksums(files)
    return RunInfo(
        format=FORMAT,
        status="running",
        name=study.spec.name,
        started=time_now(),
        versions=library_versions(libraries_of(study.spec)),
        data=_data_info(study, recorded[DATA]),
        kinds=_kinds(study),
        optimizers={each.name: ALGORITHMS[each.name].title for _, each in named_optimizers(study.spec)},
        notices=list(data_notices(study)),
        checksums=recorded,
        tables=list(OPENING_TABLES),
        report=report,
        job=slurm_job(),
        attempts=1,
    )


def _data_info(study: Study, sha256: str) -> DataInfo:
    dataset = study.spec.dataset
    table = study.table
    target = table.schema.target
    return DataInfo(
        file=Path(dataset.path).name,
        rows=len(table.y),
        synthetic=dataset.synthetic,
        source=dataset.source,
        target=target.name,
        target_label=target.label,
        unit=target.unit,
        name_column=table.name_column,
        by=table.by,
        text_columns=[str(name) for name, column in table.frame.items() if column.dtype.kind == "O"],
        sha256=sha256,
        question=table.schema.question,
    )


def _kinds(study: Study) -> dict[str, KindInfo]:
    # Without folds there are no fold models to average.
    has_folds = study.partition.main.folds is not None
    kinds = {label: kind_of(entry) for label, entry in study.spec.entries.items()}
    return {
        label: KindInfo(title=kind.title, final=kind.final if has_folds else "refit")
        for label, kind in kinds.items()
    }
