"""Particle swarm: each particle is drawn to its own best point and to the swarm's.

v = inertia v + cognitive r (own best - x) + social r (swarm's best - x), with r drawn for each coordinate.
A coordinate that leaves the box is clipped, and loses its velocity.
"""

import numpy as np
from pydantic import Field

from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState


class ParticleSwarmSettings(OptimizerSettings):
    name: str = Field("pso", description="Particle swarm optimization.")
    inertia: float = Field(0.7298, ge=0, le=2, description="The share of its velocity that a particle keeps.")
    cognitive: float = Field(1.496, ge=0, le=10, description="The pull towards a particle's own best point.")
    social: float = Field(1.496, ge=0, le=10, description="The pull towards the swarm's best point.")


def search(state: SearchState, settings: ParticleSwarmSettings) -> None:
    x = state.per_coordinate()
    velocity = np.zeros_like(x)
    own_best = x.copy()
    own_values = state.evaluate(x)
    for _ in state.rounds():
        velocity *= settings.inertia
        velocity += settings.cognitive * state.per_coordinate() * (own_best - x)
        velocity += settings.social * state.per_coordinate() * (state.best - x)
        x = x + velocity
        velocity[(x < 0) | (x > 1)] = 0
        state.keep_better(own_best, own_values, x)


ALGORITHM = Algorithm(
    "particle swarm optimization (Kennedy and Eberhart 1995)",
    ParticleSwarmSettings,
    search,
    population=30,
    iterations=300,
)
