"""Particle swarm: each particle is drawn to its own best point and to the swarm's."""

import numpy as np
from pydantic import Field

from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState


class ParticleSwarmSettings(OptimizerSettings):
    name: str = Field("pso", description="Particle swarm optimization.")
    inertia: float = Field(0.7298, ge=0, le=2, description="The share of its velocity that a particle keeps.")
    cognitive: float = Field(1.496, ge=0, le=10, description="The pull of a particle's own best point.")
    social: float = Field(1.496, ge=0, le=10, description="The pull of the swarm's best point.")


def search(arena: SearchState, settings: ParticleSwarmSettings) -> None:
    x = arena.per_coordinate()
    velocity = np.zeros_like(x)
    own_best, own_values = x.copy(), arena.evaluate(x)
    for _ in arena.rounds():
        velocity *= settings.inertia
        velocity += settings.cognitive * arena.per_coordinate() * (own_best - x)
        velocity += settings.social * arena.per_coordinate() * (arena.best - x)
        x = x + velocity
        velocity[(x < 0) | (x > 1)] = 0
        arena.keep_better(own_best, own_values, x)


ALGORITHM = Algorithm(
    "particle swarm optimization (Kennedy and Eberhart 1995)",
    ParticleSwarmSettings,
    search,
    population=30,
    iterations=300,
)
