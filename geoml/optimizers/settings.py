"""The keys that every optimizer takes."""

from pydantic import Field

from geoml.settings import Settings


class OptimizerSettings(Settings):
    """An algorithm's own keys are fields of a subclass."""

    name: str = Field("auto", description="The algorithm's name.")
    population: int | None = Field(
        None,
        ge=1,
        le=10_000,
        description="The number of trial solutions in each iteration. Default: see below.",
    )
    iterations: int | None = Field(
        None,
        ge=1,
        le=1_000_000,
        description="The number of iterations after the first population. Default: see below.",
    )
    evaluations: int | None = Field(
        None, ge=1, le=100_000_000, description="The most trial solutions that one search may evaluate."
    )
    tolerance: float | None = Field(
        None, gt=0, description="Stop a search once its best RMSE improves by less than this."
    )
    repeats: int = Field(
        1, ge=1, le=1000, description="The number of independent searches. The best is used."
    )
    fallback: bool = Field(
        True,
        description="Use the solution of `auto` for weights or coefficients if this optimizer's is over 0.1"
        " % worse.",
    )
