"""Batched searches of the unit box: one module an algorithm, run by `search.minimize`."""

from typing import Any

from geoml.optimizers import (
    annealing,
    arithmetic,
    auto,
    evolution,
    grey_wolf,
    jellyfish,
    particle_swarm,
    random_search,
    smell_agent,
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
    "random": random_search.ALGORITHM,
}
