"""The keys that every optimizer takes."""

from pydantic import Field

from geoml.settings import Settings


class OptimizerSettings(Settings):
    """An algorithm's own keys are fields of a subclass."""

    name: str = Field("auto", description="The algorithm.")
    population: int | None = Field(None, ge=1, le=10_000, description="Points a round.")
    iterations: int | None = Field(None, ge=1, le=1_000_000, description="Rounds.")
    evaluations: int | None = Field(None, ge=1, le=100_000_000, description="A hard cap for each repeat.")
    tolerance: float | None = Field(None, gt=0, description="Stop when the best improves by less.")
    repeats: int = Field(1, ge=1, le=1000, description="Independent searches; the best is delivered.")
    fallback: bool = Field(True, description="Deliver the reference optimum if this is over 0.1 % worse.")
