"""Records made of JSON values and plain arrays, which can be saved and loaded without running code."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

R = TypeVar("R", bound="Record")

_TYPES: dict[str, type["Record"]] = {}
_BUILT_IN_TAGS = ("array", "dict")


@dataclass(frozen=True, eq=False)
class Record:
    """A frozen dataclass of numbers, text, None, numeric arrays, tuples, dicts and other records.

    A subclass's `tag` and field names are part of the run folder's format. Each needs a tag of its
    own, or it would be loaded as another class. A base class that is never saved says `abstract=True`.
    """

    tag: ClassVar[str]

    def __init_subclass__(cls, tag: str | None = None, abstract: bool = False) -> None:
        if abstract:
            return
        if not tag:
            raise TypeError(f'The record {cls.__name__} needs a tag: class {cls.__name__}(..., tag="name").')
        if tag in _TYPES or tag in _BUILT_IN_TAGS:
            raise TypeError(f'The record {cls.__name__} cannot have the tag "{tag}", which is taken.')
        cls.tag = tag
        _TYPES[tag] = cls


def pack(value: Any, arrays: list[NDArray[Any]]) -> Any:
    """`value` as JSON, with each array appended to `arrays` and replaced by its position."""
    if isinstance(value, Record):
        if "tag" not in vars(type(value)):
            raise TypeError(f"The record {type(value).__name__} is abstract, and cannot be saved.")
        packed = {field.name: pack(getattr(value, field.name), arrays) for field in fields(value)}
        return {"type": value.tag} | packed
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"type": "array", "index": len(arrays) - 1}
    if isinstance(value, Mapping):
        return {"type": "dict", "items": {key: pack(item, arrays) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [pack(item, arrays) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    return value


def unpack(value: Any, arrays: list[NDArray[Any]]) -> Any:
    """The inverse of `pack`; lists come back as tuples. Only imported record types can be built."""
    if isinstance(value, list):
        return tuple(unpack(item, arrays) for item in value)
    if not isinstance(value, dict):
        return value
    if value["type"] == "array":
        return arrays[value["index"]]
    if value["type"] == "dict":
        return {key: unpack(item, arrays) for key, item in value["items"].items()}
    record_type = _TYPES[value["type"]]
    return record_type(**{key: unpack(item, arrays) for key, item in value.items() if key != "type"})


def as_saved(record: R) -> tuple[R, int]:
    """`record` as loading would give it back, and the bytes in its arrays.

    BLAS sums a strided array in another order than a packed one, so without this a model could
    predict other last digits in a worker, in the parent and after loading.
    """
    arrays: list[NDArray[Any]] = []
    packed = pack(record, arrays)
    arrays = [np.asarray(array, order="C") for array in arrays]
    return unpack(packed, arrays), sum(array.nbytes for array in arrays)
