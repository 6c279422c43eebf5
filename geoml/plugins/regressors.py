"""A scikit-learn regressor's parameters as a spec's settings, and a fit with them."""

import json
import math
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, partial
from numbers import Integral, Real
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator, ConfigDict, create_model
from pydantic_core import PydanticKnownError
from sklearn.base import clone

from geoml.arrays import SIGNED_SEEDS, Floats
from geoml.settings import Settings

_TRUTHS = {"true": True, "false": False}


class CheckedParams(Settings):
    """What a worker gets: a regressor's own declaration is made at run time, and cannot be pickled."""

    model_config = ConfigDict(extra="allow")


class RegressorParams(Settings):
    def __reduce__(self) -> tuple[Any, ...]:
        return partial(CheckedParams, **self.model_dump()), ()


class _Parameter(NamedTuple):
    name: str
    default: str  # as JSON, since to a cache 1 equals 1.0
    whole: bool
    words: frozenset[str] | None


def declare_params(regressor: Any) -> type[Settings]:
    """A field for each parameter that YAML can hold, a pipeline's `step__name` too."""
    defaults = regressor.get_params()
    parameters = []
    for name, default in defaults.items():
        if _is_plain(default) and not name.startswith("_"):
            step, _, own_name = name.rpartition("__")
            # What scikit-learn's own estimators allow. Any other is judged by its default alone.
            rules = getattr(defaults.get(step, regressor), "_parameter_constraints", {}).get(own_name, ())
            shown = json.dumps(_as_value(default, words=None))
            parameters.append(
                _Parameter(name, shown, _is_whole(default, rules), _words_taken(default, rules))
            )
    return _declaration(*parameters)


@cache
def _declaration(*parameters: _Parameter) -> type[Settings]:
    fields: dict[str, Any] = {
        name: (
            Annotated[Any, AfterValidator(partial(_read, whole=whole, words=words))],
            _as_value(json.loads(default), words=None),
        )
        for name, default, whole, words in parameters
    }
    with warnings.catch_warnings(action="ignore"):  # pydantic warns of a field named `copy`
        return create_model("Params", __base__=RegressorParams, **fields)


def fit_regressor(regressor: Any, params: Mapping[str, Any], X: Floats, y: Floats, seed: int) -> Any:
    """A fitted copy. Every `random_state` that is left open gets the seed, so that the fit repeats."""
    fitted = clone(regressor)
    defaults = fitted.get_params()
    changed = {name: value for name, value in params.items() if value != _as_value(defaults[name], None)}
    open_states = [
        name
        for name, value in (defaults | changed).items()
        if name.endswith("random_state") and value is None
    ]
    fitted.set_params(**changed | dict.fromkeys(open_states, seed % SIGNED_SEEDS))
    fitted.fit(X.copy(), y.copy())  # a regressor may work in place
    return fitted


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str) or (isinstance(value, Real) and math.isfinite(value))


def _is_whole(default: Any, rules: Any) -> bool:
    """Where a count and a share are both allowed, the default says which is meant."""
    types = {getattr(rule, "type", None) for rule in rules}
    takes_counts = Integral in types
    takes_fractions = any(isinstance(each, type) and each not in (Integral, str) for each in types)
    if takes_counts != takes_fractions:
        return takes_counts
    return isinstance(default, Integral) and not isinstance(default, bool)


def _words_taken(default: Any, rules: Any) -> frozenset[str] | None:
    """None for any text, which only a parameter whose default is text takes.

    Elsewhere text could be a path: a pipeline unpickles what it finds under `memory`.
    """
    if isinstance(default, str):
        return None
    options = [word for rule in rules for word in getattr(rule, "options", ())]
    return frozenset(_words_in([default, options]))


def _words_in(value: Any) -> list[str]:
    if isinstance(value, list | tuple):
        return [word for item in value for word in _words_in(item)]
    return [value] if isinstance(value, str) else []


def _read(written: Any, whole: bool, words: frozenset[str] | None) -> Any:
    value = _as_value(written, words)
    if not _is_plain(value):
        raise ValueError("this takes a finite number, a word or a list of them. Set it in the plugin")
    if whole and isinstance(value, float):
        if not value.is_integer():
            raise PydanticKnownError("int_from_float")
        return int(value)
    return value


def _as_value(written: Any, words: frozenset[str] | None) -> Any:
    """A spec's scalars are all text, and a regressor declares no types, so each is what it looks like."""
    if isinstance(written, list | tuple):
        return tuple(_as_value(item, words) for item in written)
    if isinstance(written, np.generic):
        return written.item()
    if not isinstance(written, str):
        return written
    for number in (int, float):
        with suppress(ValueError):
            return number(written)
    if written.lower() in _TRUTHS:
        return _TRUTHS[written.lower()]
    if words is not None and written not in words:
        raise ValueError(f'"{written}" is not taken here. To set it, do so in the plugin')
    return written
