"""Learning from a study's out-of-sample errors what a site's own tests can tell."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints, root_mean_square, sample_rows
from geoml.evaluation.error_scale import Forecast
from geoml.evaluation.intervals import tails
from geoml.evaluation.metrics import interval_scores
from geoml.evaluation.site_process import Samples, SiteProcess, fit_process
from geoml.models.preprocessing import fit_joint_encoding
from geoml.runs.model import LEVEL, SavedModels
from geoml.runs.sites import Sites, SiteView, site_score

_TESTS = (1, 3, 5, 10)
_LEAST_SITES = 3  # with rows enough, for a number of tests to be tried
_TRIALS = 120  # draws of tests, over all sites
_MOST_DRAWS = 10  # at one site
_MOST_SCORED = 20  # rows of a site in one draw
_MOST_INTERVALS = 200  # rows at which the run's own intervals are measured


class SiteFit:
    """`predicted` holds each model's out-of-sample predictions, and `codes` the rows' sites, if known."""

    def __init__(
        self, models: SavedModels, X: Floats, y: Floats, predicted: Mapping[str, Floats], codes: Ints | None
    ) -> None:
        self._models = models
        self._X = X
        self._y = y
        self._predicted = predicted
        self._codes = codes
        self._encoding = fit_joint_encoding(X, y, models.schema.inputs, codes)
        processes = {label: self._fit(label) for label in predicted}
        self._trials = self._try_tests(processes[models.selected])
        self._stretch = _stretch(self._trials)
        self._processes = {label: replace(each, stretch=self._stretch) for label, each in processes.items()}

    def sites(self) -> Sites:
        """With no site known yet."""
        nothing = np.empty(0, int)
        return Sites(self._encoding, self._processes, {}, (), nothing, nothing, self._X[:0], self._y[:0])

    def scatter_rows(self) -> list[dict[str, Any]]:
        """One-way analysis of variance of each model's errors, with each site counted alike.

        between^2 = mean over the sites of (mean error^2 - within^2 / rows), and at least 0.
        """
        assert self._codes is not None
        rows = []
        for label, predicted in self._predicted.items():
            by_site = pd.Series(self._y - predicted).groupby(self._codes).agg(["mean", "var", "count"])
            within = by_site["var"].mean()
            between = np.maximum((by_site["mean"] ** 2 - within / by_site["count"]).mean(), 0)
            with np.errstate(invalid="ignore"):
                share = between / (between + within)
            figures = {"between_sd": np.sqrt(between), "within_sd": np.sqrt(within), "between_share": share}
            rows.append({"model": label, "sites": len(by_site), **figures})
        return rows

    def test_rows(self) -> list[dict[str, Any]]:
        """The selected model at the table's own sites, after each number of their tests, on the same rows."""
        if self._trials.empty:
            return []
        label = self._models.selected
        correction = self._view(label).correction
        rows = []
        for tests, trials in self._trials.groupby("tests"):
            scored = trials["row"].to_numpy()
            centre = trials["centre"].to_numpy()
            margin = site_score(tails(LEVEL)[1]) * self._stretch * trials["sd"].to_numpy()
            predicted, *ends = self._models.schema.scale.clip(
                correction.to_study(np.array([centre, centre - margin, centre + margin]))
            )
            site_mean_rmse = root_mean_square(self._y[scored] - trials["site_mean"].to_numpy())
            rows.append(self._test_row(tests, trials, predicted, ends) | {"site_mean_rmse": site_mean_rmse})
        untested = self._predicted[label][scored]
        first = self._test_row(
            0, trials, untested, list(self._models.interval(label, self._X[scored], untested))
        )
        return [first, *rows]

    def _test_row(
        self, tests: Any, trials: pd.DataFrame, predicted: Floats, ends: Sequence[Floats]
    ) -> dict[str, Any]:
        y = self._y[trials["row"].to_numpy()]
        return {
            "model": self._models.selected,
            "tests": tests,
            "sites": trials["site"].nunique(),
            "rows": trials["row"].nunique(),
            "rmse": root_mean_square(y - predicted),
            "site_mean_rmse": np.nan,
            **interval_scores(y, *ends),
        }

    def _view(self, label: str) -> SiteView:
        models = self._models
        return SiteView.of(
            models.predictors[label], self._encoding, models.calibrations[label], models.schema.scale
        )

    def _samples(self, label: str) -> tuple[Samples, Floats]:
        view = self._view(label)
        with np.errstate(all="ignore"):
            samples = view.samples(self._X, self._predicted[label])
            return samples, view.errors(samples, self._y)

    def _rows_by_site(self, usable: Ints) -> list[Ints]:
        """As positions among the `usable` rows."""
        if self._codes is None:
            return []
        return [np.flatnonzero(self._codes[usable] == code) for code in np.unique(self._codes[usable])]

    def _fit(self, label: str) -> SiteProcess:
        samples, errors = self._samples(label)
        usable = np.flatnonzero(np.isfinite(errors))
        proportional = not self._view(label).correction.log and bool(self._y.min() >= 0)
        sites = self._rows_by_site(usable)
        process = fit_process(
            samples.take(usable), errors[usable], sites, proportional, bool(self._encoding.withheld)
        )
        return process if sites else self._as_wide_as_the_run(label, process, samples, usable)

    def _as_wide_as_the_run(
        self, label: str, process: SiteProcess, samples: Samples, usable: Ints
    ) -> SiteProcess:
        """With no less noise than the run's own 90 % intervals imply: SD = half their width / 1.645.

        The process takes its errors' mean square as known. The intervals allow for errors that are few,
        or that were made on the fitted rows.
        """
        rows = usable[sample_rows(len(usable), _MOST_INTERVALS)]
        predicted = self._predicted[label][rows]
        calibration = self._models.calibrations[label]
        domain = self._models.domain_of(label)
        with np.errstate(all="ignore"):
            scales = calibration.scales(domain.space, Forecast(domain.used_part(self._X[rows]), predicted))
            lower, upper = self._view(label).correction.to_errors(
                calibration.interval(predicted, scales, LEVEL)
            )
        implied = (upper - lower) / 2 / site_score(tails(LEVEL)[1]) / process.level(samples.take(rows))
        if not np.isfinite(implied).any():
            return process
        growth = np.mean(implied[np.isfinite(implied)] ** 2) / process.noise
        return replace(process, variances=process.variances * max(1.0, growth))

    def _try_tests(self, process: SiteProcess) -> pd.DataFrame:
        """Some rows of each site serve as its tests, and others are predicted from them."""
        samples, errors = self._samples(self._models.selected)
        usable = np.flatnonzero(np.isfinite(errors))
        sites = [usable[rows] for rows in self._rows_by_site(usable)]
        counts = [count for count in _TESTS if sum(len(rows) > count for rows in sites) >= _LEAST_SITES]
        if not counts:
            return pd.DataFrame()
        generator = np.random.default_rng(0)
        large = [rows for rows in sites if len(rows) > counts[-1]]
        draws = min(_TRIALS, _MOST_DRAWS * len(large))
        columns: dict[str, list[Floats]] = defaultdict(list)
        for draw in range(draws):
            site = draw * len(large) // draws
            drawn = generator.permutation(large[site])
            scored = drawn[counts[-1] :][:_MOST_SCORED]
            rows = samples.take(scored)
            for count in counts:
                tests = drawn[:count]
                posterior = process.given(samples.take(tests), errors[tests])
                correction = posterior.correction(rows)
                trial: dict[str, Any] = {
                    "tests": count,
                    "site": site,
                    "row": scored,
                    "centre": rows.predicted + correction,
                    "error": errors[scored] - correction,
                    "sd": posterior.sd(rows),
                    "site_mean": self._y[tests].mean(),
                }
                for name, values in trial.items():
                    columns[name].append(np.broadcast_to(values, len(scored)))
        return pd.DataFrame({name: np.concatenate(pieces) for name, pieces in columns.items()})


def _stretch(trials: pd.DataFrame) -> float:
    """By how much the process's SDs must grow for 90 % of the trials to be held. They never shrink."""
    if trials.empty:
        return 1.0
    needed = np.quantile(np.abs(trials["error"] / trials["sd"]), LEVEL)
    return max(1.0, float(needed) / site_score(tails(LEVEL)[1]))
