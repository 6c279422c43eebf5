"""pydantic's errors, worded for the person who wrote the spec."""

import re
from collections.abc import Callable, Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from geoml.errors import name_hint, nearest
from geoml.optimizers import ALGORITHMS
from geoml.optimizers.settings import OptimizerSettings
from geoml.spec.document import Key

SpecProblem = tuple[Key, str]  # where it is, and a sentence for the user

_EXPECTED = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "bool": "true or false",
    "string": "text",
    "dict": "a mapping of keys to values",
    "model": "a mapping of keys to values",
    "tuple": "a list",
    "list": "a list",
}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
_MOST_CHARACTERS_SHOWN = 60


def explain(
    error: ValidationError, model: type[BaseModel], content: Any, in_spec: Callable[[Key], Key]
) -> list[SpecProblem]:
    """One sentence for each faulty key of `content`. `in_spec` gives that key's place in the whole spec."""
    details = error.errors(include_url=False)
    keys = [_key(detail, content) for detail in details]
    misspelt = {
        (*key[:-1], nearest(key[-1], _names_beside(model, key, content)))
        for key, detail in zip(keys, details, strict=True)
        if detail["type"] == "extra_forbidden"
    }
    by_key: dict[tuple[Key, str], list[ErrorDetails]] = {}
    for key, detail in zip(keys, details, strict=True):
        # A union fails once for each of its members, and a list is "too short" once its items have failed.
        deeper = any(other[: len(key)] == key and other != key for other in keys)
        emptied = detail["type"] == "too_short" and keys.count(key) > 1
        if not (deeper or emptied or (detail["type"] == "missing" and key in misspelt)):
            # Each of a validator's own messages gets a sentence. Other faults of one key share theirs.
            own_message = detail["msg"] if detail["type"] == "value_error" else ""
            by_key.setdefault((key, own_message), []).append(detail)
    return [
        (in_spec(key), _sentence(faults, in_spec(key), _names_beside(model, key, content)))
        for (key, _), faults in by_key.items()
    ]


def _key(detail: ErrorDetails, content: Any) -> Key:
    """The error's location without pydantic's own steps, such as the member of a union."""
    key: list[str] = []
    for step in detail["loc"]:
        in_list = isinstance(content, list | tuple) and isinstance(step, int) and step < len(content)
        if in_list or (isinstance(content, dict) and step in content):
            content = content[step]
            key.append(str(step))
    return (*key, str(detail["loc"][-1])) if detail["type"] == "missing" else tuple(key)


def _sentence(faults: list[ErrorDetails], key: Key, siblings: list[str]) -> str:
    name = dotted(key)
    first = faults[0]
    if first["type"] == "extra_forbidden":
        holder, dot, last = name.rpartition(".")
        if key[0] == "models" and len(key) == 3 and not nearest(last, siblings):
            return f"{name} is not a setting. A model's own parameters go under {holder}.params."
        return f"{name} is not a setting. {name_hint(last, siblings, holder + dot)}"
    if first["type"] == "missing":
        return f"{name} is missing."
    if first["type"] == "value_error":
        reason = str(first["ctx"]["error"])
        if not reason.endswith((".", "?")):
            reason += "."
        return f"{name}: {reason}"
    value = first["input"]
    wanted = " or ".join(dict.fromkeys(_expected(fault) for fault in faults))
    sentence = f"{name} is {_shown(value)}, but must be {wanted}."
    expected = " ".join(fault.get("ctx", {}).get("expected", "") for fault in faults)
    if match := nearest(str(value), re.findall("'(.*?)'", expected)):
        sentence += f" Did you mean {match}?"
    return sentence


def _shown(value: Any) -> str:
    if value in (None, [], {}):
        return "empty"
    text = str(value)[:_MOST_CHARACTERS_SHOWN]
    return f'"{text}"' if isinstance(value, str) else text


def _expected(fault: ErrorDetails) -> str:
    context = fault.get("ctx", {})
    if bound := next((name for name in _BOUNDS if name in context), None):
        return f"{_BOUNDS[bound]} {context[bound]:,g}"
    if fault["type"] == "literal_error":
        return str(context["expected"]).replace("'", "")
    if "min_length" in context:
        return "filled in" if context["min_length"] == 1 else f"at least {context['min_length']} long"
    if "max_length" in context:
        return f"at most {context['max_length']} long"
    return _EXPECTED.get(fault["type"].split("_")[0], fault["msg"].removeprefix("Input should be "))


def dotted(key: Key) -> str:
    """The key as people write it: its line already tells which item of a list is meant."""
    # An entry's label stays even if it is a number.
    return ".".join(part for at, part in enumerate(key) if not part.isdecimal() or key[:at] == ("models",))


def _names_beside(model: type[BaseModel], key: Key, content: Any) -> list[str]:
    """The settings that could stand where `key` does."""
    for step in key[:-1]:
        content = content[int(step) if isinstance(content, list | tuple) else step]
        if step in model.model_fields:
            model = next(models_in(model.model_fields[step].annotation), model)
    if model is OptimizerSettings and isinstance(content, dict):
        model = ALGORITHMS[content.get("name", "auto")].Settings
    return list(model.model_fields)


def models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from models_in(argument)
