"""How well an update's own tests are predicted before it, and after it without their own help."""

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints
from geoml.data.table import Schema
from geoml.evaluation.intervals import tails
from geoml.runs.model import LEVEL, SavedModels
from geoml.runs.new_tests import NewTests
from geoml.runs.sites import NO_FOLD, Sites, site_score, tests_used

_MOST_FOLDS = 10  # at one site


def scored_rows(models: SavedModels, before: Sites, after: Sites, tests: NewTests) -> pd.DataFrame:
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
        others = tests_used(np.flatnonzero((folds != fold) & np.isfinite(errors)))
        if len(others):
            posterior = sites.processes[label].given(samples.take(others), errors[others])
            held = samples.take(folds == fold)
            centre = held.predicted + posterior.correction(held)
            answers[:, folds == fold] = view.correction.to_study(
                centre + np.outer(scores, posterior.sd(held))
            )
    return answers[:, start:]


def scores_before_and_after(scored: pd.DataFrame, schema: Schema) -> dict[str, float]:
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
