"""What run.json says of a study before it starts."""

from datetime import datetime
from pathlib import Path

from geoml.engine.allocation import slurm_job
from geoml.engine.versions import library_versions
from geoml.optimizers import ALGORITHMS
from geoml.runs.info import DataInfo, KindInfo, RunInfo
from geoml.runs.layout import DATA, FORMAT
from geoml.runs.writer import Files, checksums
from geoml.spec.candidates import kind_of
from geoml.spec.schema import Spec
from geoml.study.lifecycle.opening import OPENING_TABLES
from geoml.study.prepare import Study
from geoml.study.results.notices import data_notices


def opening_info(study: Study, files: Files, report: bool) -> RunInfo:
    """`files` are the folder's first, and `report` says whether one is asked for."""
    recorded = checksums(files)
    libraries = [name for entry in study.spec.entries.values() for name in kind_of(entry).libraries]
    return RunInfo(
        format=FORMAT,
        status="running",
        name=study.spec.name,
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        versions=library_versions(libraries),
        data=_data_info(study, recorded[DATA]),
        kinds=_kinds(study),
        optimizers=_optimizer_titles(study.spec),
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


def _optimizer_titles(spec: Spec) -> dict[str, str]:
    of_ensemble = spec.blend.optimizer if spec.blend else None
    of_entries = [entry.optimizer for entry in spec.entries.values()]
    named = [each for each in (spec.optimizer, of_ensemble, *of_entries) if each]
    return {each.name: ALGORITHMS[each.name].title for each in named}
