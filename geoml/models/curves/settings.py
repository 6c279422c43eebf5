"""The parameters of the kind `curve`."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from geoml.models.curves.categories import parse_with_categories
from geoml.models.curves.forms import FORMS
from geoml.settings import Ends, Settings


class CurveParams(Settings):
    formula: str = Field(
        "linear",
        description="`linear`, `power`, `exponential`, `quadratic`, `logarithmic`, or a formula of your own.",
    )
    x: str | None = Field(None, description="The input that a named form uses, if the table has several.")
    bounds: dict[str, Ends] = Field(
        {}, description="Ranges for coefficients, such as `{a: [0, 100], b: [0, null]}`."
    )
    start: dict[str, float] = Field(
        {}, description="Starting values to try besides geoml's own, such as `{a: 50}`."
    )
    loss: Literal["squared", "log"] = Field(
        "squared",
        description="`log` minimises the squared error of the logarithm, and predicts a median. "
        "It is the default where `dataset.scale` is `log`.",
    )
    citation: str | None = Field(None, description="Where the formula was published.")
    published: dict[str, float] = Field(
        {}, description="The scores that its authors report, such as `{r2: 0.9}`."
    )
    valid: dict[str, Ends] = Field(
        {}, description="Its published range of validity, such as `{RMR: [23, null]}`."
    )

    @field_validator("formula")
    @classmethod
    def _readable(cls, text: str) -> str:
        parse_with_categories(FORMS.get(text.strip(), text))
        return text.strip()

    @model_validator(mode="after")
    def _start_inside_bounds(self) -> Self:
        for name, value in self.start.items():
            low, high = self.bounds.get(name, (None, None))
            if (low is not None and value < low) or (high is not None and value > high):
                raise ValueError(f"start.{name} is {value:g}, which is outside bounds.{name}")
        return self
