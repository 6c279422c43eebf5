"""The parameters of the kind `curve`."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from geoml.models.curves.categories import read_formula
from geoml.models.curves.forms import FORMS
from geoml.settings import Ends, Settings


class CurveParams(Settings):
    formula: str = Field(
        "linear",
        description="linear, power, exponential, quadratic, logarithmic, or any formula over the columns.",
    )
    x: str | None = Field(None, description="The input of a named form; needed only when there are several.")
    bounds: dict[str, Ends] = Field(
        {}, description="[low, high] for any coefficient; null leaves an end open."
    )
    start: dict[str, float] = Field({}, description="Values for `auto` to try besides its own starts.")
    loss: Literal["squared", "log"] = Field(
        "squared",
        description="`log` minimises the squared error of the logarithm, and predicts a median. "
        "It is the default where `dataset.scale` is `log`.",
    )
    citation: str | None = Field(None, description="Where the formula was published.")
    published: dict[str, float] = Field({}, description="The scores that its authors report, e.g. {r2: 0.9}.")
    valid: dict[str, Ends] = Field({}, description="Its published range of validity, e.g. {RMR: [23, null]}.")

    @field_validator("formula")
    @classmethod
    def _readable(cls, text: str) -> str:
        read_formula(FORMS.get(text.strip(), text))
        return text.strip()

    @model_validator(mode="after")
    def _start_inside_bounds(self) -> Self:
        for name, value in self.start.items():
            low, high = self.bounds.get(name, (None, None))
            if (low is not None and value < low) or (high is not None and value > high):
                raise ValueError(f"start.{name} is {value:g}, which is outside bounds.{name}")
        return self
