"""A new run folder: a finished run, with a few more measurements that correct it at their sites.

No model is fitted again. The tests join those that the run knows of each site (`runs.sites`).
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from geoml.arrays import finite_or_none
from geoml.data.loading.new_rows import read_new
from geoml.data.roles.sources import PLACES, plural_of
from geoml.data.table import Schema
from geoml.errors import UserError
from geoml.evaluation.intervals import tails
from geoml.runs.folder import Folder, Run
from geoml.runs.info import Update, time_now
from geoml.runs.layout import DATA, FORMAT, INFO, SPEC
from geoml.runs.model import LEVEL, SavedModels
from geoml.runs.new_tests import new_tests
from geoml.runs.site_fitting import SiteFit
from geoml.runs.sites import Sites
from geoml.runs.synthetic import SYNTHETIC_COLUMN
from geoml.runs.targets import MultiRun, each_measured, enclosing_run, named_notices
from geoml.runs.update_scores import scored_rows, scores_before_and_after
from geoml.runs.writer import (
    Files,
    RunWriter,
    checksums,
    new_folder,
    record_files,
    spec_bytes,
    table_file,
    within,
)
from geoml.wording import counted


def update_run(
    run: Folder,
    source: Path | pd.DataFrame,
    out: Path | None = None,
    site: str | None = None,
    sheets: Sequence[str] = (),
    encoding: str | None = None,
    target: str | None = None,
) -> tuple[Path, list[str]]:
    """The new run's folder, and the notices on the table. `site` names the column of its sites."""
    whole = enclosing_run(run.path) or run.path
    if out is None:  # beside the run, even where that is given as `.`
        out = whole.resolve().parent if whole.name in ("", "..") else whole.parent
    if out.resolve().is_relative_to(whole.resolve()):
        raise UserError(
            f"{out} is inside the run folder, which an update never changes. Choose another --out."
        )
    names = list(run.target(target).targets if target else run.targets)
    updated, passed_over = each_measured(
        run, names, lambda own: _updated(own, source, site, sheets, encoding)
    )
    notices = [*passed_over, *named_notices({name: own for name, (_, own) in updated.items()})]
    files = {name: own for name, (own, _) in updated.items()}
    name = f"{run.metadata.name}_updated"
    if isinstance(run, MultiRun):
        return _write_several(run, files, out, name), notices
    [own_files] = files.values()
    return new_folder(out, name, own_files), notices


def _write_several(run: MultiRun, updated: dict[str, Files], out: Path, name: str) -> Path:
    """A target without new tests is copied as it is."""
    files = run.checked_files(run.metadata.checksums)
    for target, own in run.targets.items():
        copy = own.checked_files(own.metadata.checksums) | {INFO: own.metadata.to_bytes()}
        files |= within(run.metadata.targets[target], updated.get(target, copy))
    info = run.metadata.changed(report=False)
    folder = new_folder(out, name, files | {INFO: info.to_bytes()})
    RunWriter(folder, info).update(**MultiRun(folder).findings())
    return folder


def _updated(
    run: Run, source: Path | pd.DataFrame, site: str | None, sheets: Sequence[str], encoding: str | None
) -> tuple[Files, list[str]]:
    schema = replace(run.study_models.schema, site=site or run.study_models.schema.site or _place_column(run))
    rows = read_new(source, schema, with_target=True, sheets=sheets, encoding=encoding)
    if site and rows.sites is None:
        raise UserError(f"--site {site} is not a column of the table.")
    if rows.sites is None and (column := _column_of_several_sites(rows.frame, schema)):
        return _updated(run, source, column, sheets, encoding)
    models = replace(run.study_models, schema=schema)
    known = run.sites or _first_sites(run, models)
    tests, notices = new_tests(run, known, rows)
    sites = known
    for name in dict.fromkeys(tests.sites):
        sites = sites.with_tests(name, tests.X[tests.sites == name], tests.y[tests.sites == name])
    file = source.name if isinstance(source, Path) else "a data frame"
    scored = scored_rows(models, known, sites, tests).assign(file=file)
    scores = scores_before_and_after(scored, schema)
    record = Update(
        run=run.path.resolve().name,
        file=file,
        made=time_now(),
        tests=len(scored),
        sites=list(dict.fromkeys(scored["site"])),
        **{name: finite_or_none(value) for name, value in scores.items()},
    )
    return _files(run, models, sites, scored, record), [*rows.notices, *notices]


def _place_column(run: Run) -> str | None:
    """A run that was grouped by site, borehole or study has sites, though its spec does not call them so."""
    group = run.spec.dataset.group or ()
    is_input = any(column.name in group for column in run.study_models.schema.inputs)
    return group[0] if len(group) == 1 and plural_of(group[0]) in PLACES and not is_input else None


def _column_of_several_sites(frame: pd.DataFrame, schema: Schema) -> str | None:
    """A table may head its sites in another way than the run does. Pooled, they would correct each other."""
    inputs = {column.name for column in (*schema.inputs, *schema.sources)}
    names = (name for name in frame if plural_of(str(name)) == "sites" and name not in inputs)
    return next((str(name) for name in names if frame[name].nunique() > 1), None)


def _first_sites(run: Run, models: SavedModels) -> Sites:
    """For a run without `dataset.site`, from the most honest predictions that its folder holds."""
    for label, calibration in models.calibrations.items():
        if not calibration.units and calibration.shortfall(tails(LEVEL)[0]):
            raise UserError(
                f"{label} was scored only on the rows that it was fitted to, so its error is unknown and new "
                "tests cannot be weighed against it. Run the study again with split.folds, and update that."
            )
    table = run.table("predictions")
    part = run.metadata.best_evidence
    wide = table[table["part"] == part].pivot(index="row", columns="model", values="predicted")
    rows = wide.index.to_numpy()
    scale = models.schema.scale
    predicted = {label: scale.forward(wide[label]) for label in models.predictors}
    codes = run.table("rows")["block"].to_numpy()[rows] if _place_column(run) else None
    return SiteFit(models, run.matrix.X[rows], scale.forward(run.matrix.y[rows]), predicted, codes).sites()


def _files(run: Run, models: SavedModels, sites: Sites, scored: pd.DataFrame, record: Update) -> Files:
    """The first study's files are copied, so that the new folder stands alone. Its report is not."""
    by_site = [
        {"site": name, "tests": len(own), **scores_before_and_after(own, models.schema)}
        for name, own in scored.groupby("site", sort=False)
    ]
    number = len(run.metadata.updates) + 1
    files: Files = run.study_files()
    if run.metadata.format < FORMAT:  # with what that format only implied
        files[SPEC] = spec_bytes(run.spec.model_dump(mode="json"))
    files |= record_files("models", models) | record_files("sites", sites)
    tables = {"update": pd.DataFrame(by_site), "update_rows": scored}
    for name, frame in tables.items():
        earlier = (
            [run.table(name).drop(columns=SYNTHETIC_COLUMN, errors="ignore")] if run.metadata.updates else []
        )
        files |= table_file(name, pd.concat([*earlier, frame.assign(update=number)]), run.synthetic)
    notice = (
        f"Updated with {counted(record.tests, 'test')} from {record.file}. Predictions for their sites are "
        f"corrected; the scores, figures, equations and {DATA} remain those of the first study."
    )
    info = run.metadata.changed(
        format=FORMAT,
        report=False,
        checksums=checksums(files),
        tables=list(dict.fromkeys([*run.metadata.tables, *tables])),
        notices=[*run.metadata.notices, notice],
        updates=[*run.metadata.updates, record],
    )
    return files | {INFO: info.to_bytes()}
