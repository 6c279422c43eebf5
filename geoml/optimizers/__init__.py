"""Batched searches of the unit box: one module an algorithm, run by `search.minimize`."""

from typing import Any

from geoml.optimizers import (
    annealing,
    arithmetic,
    auto,
    evolution,
    genetic,
    grey_wolf,
    jellyfish,
    particle_swarm,
    random_search,
    smell_agent,
    whale,
)
from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.plugin import plugin_algorithm


class _Algorithms(dict[str, Algorithm[Any]]):
    """It lists geoml's own. Any other name in a valid spec is a plugin's."""

    def __missing__(self, name: str) -> Algorithm[Any]:
        return plugin_algorithm(name)


ALGORITHMS = _Algorithms(
    {
        "auto": auto.ALGORITHM,
        "js": jellyfish.ALGORITHM,
        "pso": particle_swarm.ALGORITHM,
        "sa": annealing.ALGORITHM,
        "gwo": grey_wolf.ALGORITHM,
        "daoa": arithmetic.ALGORITHM,
        "sao": smell_agent.ALGORITHM,
        "de": evolution.ALGORITHM,
        "ga": genetic.ALGORITHM,
        "woa": whale.ALGORITHM,
        "random": random_search.ALGORITHM,
    }
)
