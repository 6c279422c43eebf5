"""A new run folder: a finished run, with a few more measurements that correct it at their sites.

No model is fitted again. The tests join those that the run knows of each site (`runs.sites`).
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints, Mask
from geoml.data.loading.new_rows import read_new
from geoml.data.roles.codes import combined
from geoml.data.roles.sources import PLACES, plural_of
from geoml.data.table import NewRows, Schema
from geoml.errors import NoResults, UserError, listed
from geoml.evaluation.intervals import tails
from geoml.runs.folder import Folder, Run
from geoml.runs.info import Update
from geoml.runs.layout import DATA, FORMAT, INFO, SPEC
from geoml.runs.model import LEVEL, SavedModels
from geoml.runs.site_fitting import SiteFit
from geoml.runs.sites import NO_FOLD, UNNAMED, Sites, site_score
from geoml.runs.targets import MultiRun, each_measured, enclosing_run, named_notices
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

_MOST_FOLDS = 10  # for the score at one site
_PARTS_BY_HONESTY = ("cv", "validation", "test", "train")


@dataclass(frozen=True)
class _Tests:
    """The table's measured rows that are news to the run."""

    X: Floats
    y: Floats  # on the study's scale
    sites: "np.ndarray[tuple[int], np.dtype[np.object_]]"
    blocks: Ints  # rows with one value are left out together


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
    names = run.target(target).targets if target else run.targets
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
    notices = list(rows.notices)
    tests = _new_tests(run, known, rows, notices)
    sites = known
    for name in dict.fromkeys(tests.sites):
        sites = sites.with_tests(name, tests.X[tests.sites == name], tests.y[tests.sites == name])
    file = source.name if isinstance(source, Path) else "a data frame"
    scored = _scored_rows(models, known, sites, tests).assign(file=file)
    record = Update(
        run=run.path.resolve().name,
        file=file,
        made=datetime.now().astimezone().isoformat(timespec="seconds"),
        tests=len(scored),
        sites=list(dict.fromkeys(scored["site"])),
        **{name: None if np.isnan(value) else value for name, value in _scores(scored, schema).items()},
    )
    return _files(run, models, sites, scored, record), notices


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
    part = next(part for part in _PARTS_BY_HONESTY if (table["part"] == part).any())
    wide = table[table["part"] == part].pivot(index="row", columns="model", values="predicted")
    rows = wide.index.to_numpy()
    scale = models.schema.scale
    predicted = {label: scale.forward(wide[label]) for label in models.predictors}
    codes = run.table("rows")["block"].to_numpy()[rows] if _place_column(run) else None
    return SiteFit(models, run.matrix.X[rows], scale.forward(run.matrix.y[rows]), predicted, codes).sites()


def _new_tests(run: Run, known: Sites, rows: NewRows, notices: list[str]) -> _Tests:
    assert rows.y is not None
    schema = run.study_models.schema
    _refuse_impossible(rows.y, schema)
    if schema.scale.log and (zeros := int((rows.y == 0).sum())):
        notices.append(f"{zeros} of these results have no logarithm, and count as {schema.scale.zero:.3g}.")
    y = schema.scale.forward(rows.y)
    names = np.array(rows.sites or [known.own or UNNAMED] * len(y), dtype=object)
    for name in dict.fromkeys(names):
        site = known.find(name)
        if site is not None and known.names[site] not in known.updated:
            notices.append(
                f"{name} is a site of the first table too, and its tests there count as well. "
                "If yours is another site, rename it."
            )
    repeated = _repeated(run, known, rows.X, y, names.tolist())
    if repeated.all():
        raise NoResults(f"{run.path} has every one of these results already, so there is nothing to add.")
    if repeated.any():
        notices.append(f"The run has {int(repeated.sum())} of these results already. They count once.")
    fresh = ~repeated
    return _Tests(rows.X[fresh], y[fresh], names[fresh], _blocks(run, rows.X[fresh]))


def _refuse_impossible(measured: Floats, schema: Schema) -> None:
    scale = schema.scale
    beyond = (replace(scale, log=False).clip(measured) != measured) | (scale.log & (measured < 0))
    if beyond.any():
        values = listed(f"{value:g}" for value in measured[beyond])
        raise UserError(
            f"{schema.target.name} is {values} in this table, which the run's scale and limits rule out. "
            "Correct these cells, or run the study again with other dataset.limits."
        )


def _repeated(run: Run, known: Sites, X: Floats, y: Floats, names: Sequence[str]) -> Mask:
    """The rows that the run has of the same site, or that its models were fitted on.

    A known test accounts for one row only, since two specimens may give the same result.
    """

    def keys(X: Floats, y: Floats) -> list[bytes]:
        return [row.tobytes() for row in np.nan_to_num(np.column_stack([X, y]), nan=np.inf)]

    fitted, measured, _ = run.training()
    # Without any input, equal results are no sign of the same specimen.
    trained = set(keys(fitted, run.study_models.schema.scale.forward(measured)) if X.shape[1] else ())
    unmatched = Counter(zip(known.site_of_row.tolist(), keys(known.X, known.y), strict=True))
    repeated = []
    for name, key in zip(names, keys(X, y), strict=True):
        test = (known.find(name), key)
        repeated.append(key in trained or unmatched[test] > 0)
        unmatched[test] -= 1
    return np.array(repeated)


def _blocks(run: Run, X: Floats) -> Ints:
    """Replicates, and the tests of one mix, would vouch for each other."""
    group = run.spec.dataset.group or ()
    inputs = run.study_models.schema.inputs
    columns = [index for index, column in enumerate(inputs) if column.name in group] or range(len(inputs))
    if not inputs:
        return np.arange(len(X))
    return combined([pd.factorize(X[:, index], use_na_sentinel=False)[0] for index in columns])


def _scored_rows(models: SavedModels, before: Sites, after: Sites, tests: _Tests) -> pd.DataFrame:
    """Each test as the first run predicts it, and as the new one does without that test's block."""
    label = models.selected
    scale = models.schema.scale
    frames = []
    for name in dict.fromkeys(tests.sites):
        own = tests.sites == name
        X = tests.X[own]
        first = models.at_site(before, name, [label])
        predicted = first.predict(label, X)[0]
        earlier = np.array([predicted, *first.interval(label, X, predicted)])
        left_out = _left_out(models, after, name, len(before.rows_of(name)), tests.blocks[own])
        later = np.where(np.isnan(left_out), earlier, left_out)
        columns = {"site": name, "measured": scale.units(tests.y[own])}
        columns |= dict(zip(("before", "lower_before", "upper_before"), scale.back(earlier), strict=True))
        columns |= dict(zip(("after", "lower", "upper"), scale.back(later), strict=True))
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def _left_out(models: SavedModels, sites: Sites, name: str, start: int, blocks: Ints) -> Floats:
    """The prediction and the interval of a site's rows from `start` on. NaN for one without other tests."""
    label = models.selected
    rows = sites.rows_of(name)
    view = models.site_view(sites, name, label)
    folds = np.concatenate([np.full(start, NO_FOLD), np.unique(blocks, return_inverse=True)[1] % _MOST_FOLDS])
    with np.errstate(all="ignore"):
        samples = view.samples(sites.X[rows])
        errors = view.errors(samples, sites.y[rows])
    scores = np.array([0, *map(site_score, tails(LEVEL))])
    answers = np.full((len(scores), len(rows)), np.nan)
    for fold in np.unique(folds[start:]):
        others = (folds != fold) & np.isfinite(errors)
        if others.any():
            posterior = sites.processes[label].given(samples.take(others), errors[others])
            held = samples.take(folds == fold)
            centre = held.predicted + posterior.correction(held)
            answers[:, folds == fold] = view.correction.to_study(
                centre + np.outer(scores, posterior.sd(held))
            )
    return answers[:, start:]


def _scores(scored: pd.DataFrame, schema: Schema) -> dict[str, float]:
    measured = scored["measured"]

    def rmse(column: str) -> float:
        errors = pd.Series(schema.scale.forward(scored[column]) - schema.scale.forward(measured))
        return float(np.sqrt((errors**2).mean()))

    def coverage(lower: str, upper: str) -> float:
        return float(measured.between(scored[lower], scored[upper])[scored[lower].notna()].mean())

    return {
        "rmse_before": rmse("before"),
        "rmse_after": rmse("after"),
        "coverage_before": coverage("lower_before", "upper_before"),
        "coverage_after": coverage("lower", "upper"),
    }


def _files(run: Run, models: SavedModels, sites: Sites, scored: pd.DataFrame, record: Update) -> Files:
    """The first study's files are copied, so that the new folder stands alone. Its report is not."""
    by_site = [
        {"site": name, "tests": len(own), **_scores(own, models.schema)}
        for name, own in scored.groupby("site", sort=False)
    ]
    number = len(run.metadata.updates) + 1
    files: Files = run.study_files()
    if run.metadata.format < FORMAT:  # with what that format only implied
        files[SPEC] = spec_bytes(run.spec.model_dump(mode="json"))
    files |= record_files("models", models) | record_files("sites", sites)
    tables = {"update": pd.DataFrame(by_site), "update_rows": scored}
    for name, frame in tables.items():
        earlier = [run.table(name).drop(columns="synthetic", errors="ignore")] if run.metadata.updates else []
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
