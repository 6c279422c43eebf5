"""The keys of the kind `gp`."""

from typing import Literal

from pydantic import Field

from geoml.settings import Settings


class GaussianParams(Settings):
    kernel: Literal["matern12", "matern32", "matern52", "rbf"] = Field(
        "matern32", description="The smooth part of the covariance, from least smooth to most."
    )
    rough: bool = Field(True, description="Add a part for steps and kinks along single inputs.")
    directions: int = Field(0, ge=0, le=5, description="Learned combinations of inputs, used beside them.")
    warp_inputs: bool = Field(True, description="Learn a power of each numeric input.")
    warp_target: bool = Field(True, description="Learn a power of a target that is never negative.")
    noise: Literal["constant", "varying", "heavy_tailed"] = Field(
        "constant", description="Scatter of one size, changing with the inputs, or with outliers."
    )
    max_columns: int | None = Field(
        None, ge=1, description="Keep this many of the columns that matter most; null for all."
    )
    iterations: int = Field(30, ge=1, le=1000, description="Steps of the search for hyperparameters at most.")
    search_rows: int = Field(2000, ge=10, le=20_000, description="Rows that the search sees at most.")
    centres: int = Field(1500, ge=10, le=5000, description="More rows are summarised at this many points.")
