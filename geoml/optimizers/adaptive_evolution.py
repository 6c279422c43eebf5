"""Differential evolution that learns its own step and crossover (JADE: Zhang and Sanderson 2009)."""

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.optimizers.evolution import cross, others
from geoml.optimizers.state import SearchState

_ELITE = 0.2
_LEARNING_RATE = 0.1


def search(arena: SearchState) -> None:
    x = arena.per_coordinate()
    values = arena.evaluate(x)
    size = arena.population
    usual_step, usual_share = np.full((len(x), 1, 1), 0.6), np.full((len(x), 1, 1), 0.8)
    for _ in arena.rounds():
        step = np.clip(usual_step + 0.1 * np.tan(np.pi * (arena.per_member() - 0.5)), 0.1, 1)
        share = np.clip(usual_share + 0.1 * arena.normal(size, 1), 0, 1)
        ranked = arena.pick(x, values.argsort(axis=1, kind="stable"))
        elite = arena.pick(ranked, arena.integers(max(1, round(_ELITE * size)), size))
        plus, minus = others(arena, x, 2)
        better = arena.keep_better(x, values, cross(arena, x, x + step * (elite - x + plus - minus), share))
        usual_step = _learn(usual_step, step, better, weights=step)
        usual_share = _learn(usual_share, share, better, weights=np.ones_like(share))


def _learn(usual: Floats, tried: Floats, worked: Mask, weights: Floats) -> Floats:
    """Move `usual` towards the weighted mean of the values that worked, in the runs where any did."""
    weights = weights * worked[..., None]
    pull = (weights * (tried - usual)).sum(axis=1, keepdims=True)
    return usual + _LEARNING_RATE * pull / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)
