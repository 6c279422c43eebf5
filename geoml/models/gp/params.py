"""The keys of the kind `gp`."""

from typing import Literal

from pydantic import Field

from geoml.settings import Settings


class GaussianParams(Settings):
    kernel: Literal["matern12", "matern32", "matern52", "rbf"] = Field(
        "matern32", description="The covariance function, from the roughest to the smoothest."
    )
    rough: bool = Field(True, description="Allow steps and kinks along single inputs.")
    directions: int = Field(
        0, ge=0, le=5, description="The number of combinations of inputs to learn and use as further inputs."
    )
    warp_inputs: bool = Field(True, description="Learn a power transformation of each numeric input.")
    warp_target: bool = Field(
        True, description="Learn a power transformation of a target that is never negative."
    )
    noise: Literal["constant", "varying", "heavy_tailed"] = Field(
        "constant",
        description="Whether the scatter has one size, varies with the inputs, or includes outliers.",
    )
    objective: Literal["likelihood", "left_out"] = Field(
        "likelihood",
        description="Choose the hyperparameters that best explain all rows together, or that best predict"
        " each group from the others.",
    )
    max_columns: int | None = Field(
        None, ge=1, description="Use only this many of the most important inputs. Default: all."
    )
    iterations: int = Field(
        30, ge=1, le=1000, description="The most steps in the search for hyperparameters."
    )
    search_rows: int = Field(
        2000, ge=10, le=20_000, description="The most rows used in the search for hyperparameters."
    )
    centres: int = Field(
        1500,
        ge=10,
        le=5000,
        description="The most rows fitted exactly. A longer table is approximated at this many points.",
    )
