"""The base of every declared part of a spec."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)

T = TypeVar("T")


class Settings(BaseModel):
    """Frozen, and closed to unknown keys.

    The YAML reader leaves every scalar as text, so a field's declared type alone decides
    whether `010` is a number or a column's name.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @field_validator("*", mode="wrap")
    @classmethod
    def _whole_number_with_exponent(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """`evaluations: 1e5` is a whole number, though pydantic reads only digits as one."""
        try:
            return validate(value)
        except ValidationError:
            if isinstance(value, str) and re.fullmatch(r"\d+(\.\d*)?[eE]\+?\d", value):
                return validate(float(value))
            raise


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


# `group: mix` means `group: [mix]`.
OneOrMore = Annotated[tuple[T, ...], BeforeValidator(_as_list)]


def _open_end(value: Any) -> Any:
    infinite = str(value).lower().lstrip("+-.") in ("inf", "infinity")
    return None if infinite else value


def _rising(ends: tuple[float | None, float | None]) -> tuple[float | None, float | None]:
    low, high = ends
    if low is not None and high is not None and low >= high:
        raise ValueError(f"a range is [low, high], and {low:g} is not below {high:g}")
    return ends


End = Annotated[float | None, BeforeValidator(_open_end)]
Ends = Annotated[tuple[End, End], AfterValidator(_rising)]  # [low, high]; None is an open end
