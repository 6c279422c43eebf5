"""`models: auto` as a scikit-learn estimator."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from geoml.arrays import SIGNED_SEEDS, Floats
from geoml.data.limits import MIN_ROWS
from geoml.data.loading.new_rows import read_new
from geoml.engine.threads import one_thread
from geoml.errors import UserError
from geoml.runs.model import LEVEL
from geoml.study.fitting.progress import Progress
from geoml.study.lifecycle.execute import Options
from geoml.study.lifecycle.targets import start_any
from geoml.study.targets import prepare_any

_TARGET = "geoml target"
_GROUP = "geoml group"


class Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Fits geoml's models on folds, blends them, and predicts with intervals.

    `models`, `scale`, `limits` and `trends` are the spec's keys. Every column of X is an input, and a data
    frame's may be categories. No rows are held out for a test: that is left to the caller.
    """

    def __init__(
        self,
        models: Any = "auto",
        *,
        scale: str = "auto",
        limits: tuple[float | None, float | None] | None = None,
        trends: Mapping[str, str] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.models = models
        self.scale = scale
        self.limits = limits
        self.trends = trends
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with one value of `groups` stay in one fold, so the intervals are for a new group."""
        if y is None:
            raise UserError("Regressor requires y to be passed, but the target y is None.")
        inputs = self._inputs(X, fitting=True)
        target = column_or_1d(check_array(y, ensure_2d=False, input_name="y"), warn=True)
        check_consistent_length(inputs, target, groups)
        table = inputs.assign(**{_TARGET: target.astype(float)})
        if groups is not None:
            table[_GROUP] = _group_numbers(groups)
        jobs = {None: 1, -1: None}.get(self.n_jobs, self.n_jobs)  # geoml's None is every core
        options = Options(jobs, report=False)
        with TemporaryDirectory(prefix="geoml-") as folder, one_thread():
            study = prepare_any(self._spec(list(inputs.columns), grouped=groups is not None), data=table)
            run = start_any(study, Path(folder), options, Progress()).target()
            self.saved_models_ = run.study_models
            self.leaderboard_ = run.table("leaderboard")
            self.notices_ = run.metadata.notices
        return self

    def predict(self, X: Any) -> Floats:
        return self._answer(X, LEVEL)[0]["predicted"]

    def predict_interval(self, X: Any, level: float = LEVEL) -> Floats:
        """For each row, the lower and the upper end of what holds a new result with probability `level`."""
        columns, notices = self._answer(X, level)
        if outside := int(columns["outside_domain"].sum()):
            notices.append(
                f"{outside} of the rows are outside the training data, where intervals may not hold."
            )
        for notice in notices:
            warnings.warn(notice, stacklevel=2)
        return np.column_stack([columns["lower"], columns["upper"]])

    def _answer(self, X: Any, level: float) -> tuple[dict[str, Any], list[str]]:
        check_is_fitted(self, "saved_models_")
        models = self.saved_models_
        rows = read_new(self._inputs(X, fitting=False), models.schema)
        for row, reason in rows.unanswered.items():
            raise UserError(f"Row {row} of X cannot be predicted: {reason}")
        with one_thread():
            return models.answer(rows.X, models.selected, level, None)

    def _inputs(self, X: Any, fitting: bool) -> pd.DataFrame:
        """As scikit-learn checks them, except that a data frame keeps its text."""
        is_frame = isinstance(X, pd.DataFrame)
        least_rows = MIN_ROWS if fitting else 1
        if not is_frame:
            X = check_array(X, ensure_all_finite="allow-nan", ensure_min_samples=least_rows, estimator=self)
            X = X.astype(float)
        validate_data(self, X, reset=fitting, skip_check_array=True)
        numbered = [f"x{index}" for index in range(self.n_features_in_)]
        names = list(getattr(self, "feature_names_in_", numbered))
        return pd.DataFrame(X).set_axis(names, axis="columns").reset_index(drop=True)

    def _spec(self, inputs: list[str], grouped: bool) -> dict[str, Any]:
        dataset = {
            "target": _TARGET,
            "features": inputs,
            "group": _GROUP if grouped else None,
            "scale": self.scale,
            "limits": self.limits,
            "trends": self.trends or {},
            "missing": "model",
            "keep_summaries": True,
            "keep_extremes": True,
        }
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(SIGNED_SEEDS - 1)
        return {"dataset": dataset, "split": {"test": 0}, "models": self.models, "seed": seed}


def _group_numbers(groups: Any) -> Any:
    numbers, _ = pd.factorize(column_or_1d(groups))
    if (numbers < 0).any():
        raise UserError("groups has a blank. Give every row its group.")
    return numbers
