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

ALGORITHMS: dict[str, Algorithm[Any]] = {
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
