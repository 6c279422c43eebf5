"""A plugin's regressor, kept as the recipe for its fit, since a pickle could run any code."""

import sys
import warnings
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np

from geoml.arrays import Floats
from geoml.errors import UserError
from geoml.plugins import registry
from geoml.predictors.base import Predictor

# A fit counts as repeated within this share of the target's range, which allows for another processor.
_TOLERANCE = 1e-6
_one_at_a_time = Lock()  # a long table is predicted in several threads, which a plugin need not allow for


@dataclass(frozen=True, eq=False)
class PluginModel(Predictor, tag="plugin"):
    """The one predictor that needs more than numpy. It is fitted again when it is first asked."""

    kind: str
    params: Mapping[str, Any]
    seed: int
    X: Floats
    y: Floats
    predicted: Floats  # at `_probes`, by the first fit

    @classmethod
    def fit(cls, kind: str, params: Mapping[str, Any], seed: int, X: Floats, y: Floats) -> "PluginModel":
        recipe = cls(kind, params, seed, np.ascontiguousarray(X), np.ascontiguousarray(y), np.empty(0))
        regressor = recipe._fitted()
        model = replace(recipe, predicted=_predictions(regressor, recipe._probes()))
        _latest[:] = [(model.predicted, regressor)]
        return model

    def predict(self, X: Floats) -> Floats:
        predicted = np.full(len(X), np.nan)
        usable = np.isfinite(X).all(axis=1)
        if usable.any():
            with _one_at_a_time:
                predicted[usable] = _predictions(self._regressor, X[usable])
        return predicted

    def refitted(self) -> Any:
        """The regressor, fitted again, once it is known to give its stored predictions."""
        if self.kind not in registry.regressors():
            raise registry.PluginMissing.of(self.kind)
        advice = "Give the plugin that the run had, with the library versions in its run.json."
        try:
            regressor = self._fitted()
            again = _predictions(regressor, self._probes())
        except Exception as error:
            cause = registry.described(error)
            raise UserError(f"The plugin's {self.kind} cannot be fitted again: {cause}", advice) from error
        if not np.allclose(again, self.predicted, rtol=0, atol=_TOLERANCE * np.ptp(self.y), equal_nan=True):
            raise UserError(f"The plugin's {self.kind}, fitted again, gives other predictions.", advice)
        return regressor

    @cached_property
    def _regressor(self) -> Any:
        for predicted, regressor in list(_latest):
            if predicted is self.predicted:
                return regressor
        return self.refitted()

    def _fitted(self) -> Any:
        from geoml.plugins.regressors import declare_params, fit_regressor

        regressor = registry.regressors()[self.kind]
        params = declare_params(regressor).model_validate(self.params)  # a run folder may come from anyone
        # What it prints must not end up in a command's CSV.
        with warnings.catch_warnings(action="ignore"), redirect_stdout(sys.stderr):
            return fit_regressor(regressor, params.model_dump(), self.X, self.y, self.seed)

    def _probes(self) -> Floats:
        """The training rows, and points between them: two models that interpolate differ only there."""
        return np.vstack([self.X, (self.X + self.X[::-1]) / 2])


@dataclass(frozen=True, eq=False)
class Unavailable(Predictor, abstract=True):
    """Stands for a model that could not be set up without its plugin, so that the others can be used."""

    problem: str

    def predict(self, X: Floats) -> Floats:
        raise registry.PluginMissing(self.problem)


# A task copies its model's record and then predicts with it. This spares that a second fit.
_latest: list[tuple[Floats, Any]] = []


def _predictions(regressor: Any, X: Floats) -> Floats:
    return np.array(regressor.predict(X), dtype=float).reshape(len(X))
