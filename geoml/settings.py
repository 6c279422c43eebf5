"""The base of every declared part of a spec."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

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


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


# `group: mix` means `group: [mix]`.
OneOrMore = Annotated[tuple[T, ...], BeforeValidator(_as_list)]
