"""Differential evolution that learns its own step and crossover (JADE: Zhang and Sanderson 2009).

A mutant is x + F (elite - x) + F (a - b), with `elite` one of the best members and a, b two others. Each
member draws its step F and its crossover share around usual values, which move towards those that worked.
"""

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.optimizers.evolution import cross, others
from geoml.optimizers.state import SearchState

_ELITE_SHARE = 0.2
_FIRST_STEP = 0.6
_LEAST_STEP = 0.1
_FIRST_CROSSOVER = 0.8
_SPREAD = 0.1  # of the draws around the usual values
_LEARNING_RATE = 0.1
_LEAST_WEIGHT = 1e-12  # avoids 0 / 0 in a run where nothing worked


def search(state: SearchState) -> None:
    x = state.per_coordinate()
    values = state.evaluate(x)
    elite_count = max(1, round(_ELITE_SHARE * state.population))
    usual_step = np.full((len(x), 1, 1), _FIRST_STEP)
    usual_crossover = np.full((len(x), 1, 1), _FIRST_CROSSOVER)
    for _ in state.rounds():
        cauchy = np.tan(np.pi * (state.per_member() - 0.5))
        step = np.clip(usual_step + _SPREAD * cauchy, _LEAST_STEP, 1)
        crossover = np.clip(usual_crossover + _SPREAD * state.normal(state.population, 1), 0, 1)

        ranked = state.pick(x, values.argsort(axis=1, kind="stable"))
        elite = state.pick(ranked, state.integers(elite_count, state.population))
        plus, minus = others(state, x, 2)
        mutants = x + step * (elite - x + plus - minus)
        better = state.keep_better(x, values, cross(state, x, mutants, crossover))

        usual_step = _learn(usual_step, step, better, weights=step)
        usual_crossover = _learn(usual_crossover, crossover, better, weights=np.ones_like(crossover))


def _learn(usual: Floats, tried: Floats, worked: Mask, weights: Floats) -> Floats:
    """Move `usual` towards the weighted mean of the values that worked, in the runs where any did."""
    weights = weights * worked[..., None]
    pull = (weights * (tried - usual)).sum(axis=1, keepdims=True)
    return usual + _LEARNING_RATE * pull / np.maximum(weights.sum(axis=1, keepdims=True), _LEAST_WEIGHT)
