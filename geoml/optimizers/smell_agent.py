"""Smell agent optimization: sniff about, follow the trail, and try elsewhere if it is lost."""

from pydantic import Field

from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState

_MOVES = 3


class SmellAgentSettings(OptimizerSettings):
    name: str = Field("sao", description="Smell agent optimization.")
    olfaction: float = Field(0.75, gt=0, le=1000, description="The strength of the trailing move.")
    step: float | None = Field(
        None,
        gt=0,
        le=1,
        description="The longest sniff, as a share of the range; 0.02 unless rounds are few.",
    )


def search(arena: SearchState, settings: SmellAgentSettings) -> None:
    x = arena.per_coordinate()
    values = arena.evaluate(x)
    # In a few rounds, as in tuning, the usual step would get nowhere.
    step = settings.step or max(0.02, _MOVES * arena.population / arena.budget)
    for _ in arena.rounds(_MOVES):
        arena.keep_better(x, values, x + step * (2 * arena.per_coordinate() - 1))

        worst = arena.pick(x, values.argmax(axis=1, keepdims=True))
        trail = arena.per_coordinate() * (arena.best - x) - arena.per_coordinate() * (worst - x)
        lost = ~arena.keep_better(x, values, x + settings.olfaction * trail)

        arena.keep_better(x, values, x + lost[..., None] * step * (2 * arena.per_coordinate() - 1))


ALGORITHM = Algorithm(
    "smell agent optimization (Salawudeen et al. 2021)",
    SmellAgentSettings,
    search,
    population=30,
    iterations=300,
    moves=_MOVES,
)
