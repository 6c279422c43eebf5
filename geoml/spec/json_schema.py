"""The spec's JSON Schema, for editors, from the declaration that validates it."""

import json
from collections.abc import Callable
from typing import Any

from pydantic.json_schema import models_json_schema

from geoml.data.settings import BY_TARGET
from geoml.evaluation.metrics import METRICS
from geoml.models import KINDS, kind_named
from geoml.optimizers import ALGORITHMS
from geoml.settings import Settings
from geoml.spec.schema import Spec

Json = dict[str, Any]

_NULL: Json = {"type": "null"}


def schema_text() -> str:
    return json.dumps(json_schema(), indent=1, ensure_ascii=False) + "\n"


def json_schema() -> Json:
    params = {name: kind_named(name).Params for name in KINDS}
    optimizers = {name: algorithm.Settings for name, algorithm in ALGORITHMS.items()}
    models: list[type[Settings]] = [Spec, *params.values(), *optimizers.values()]
    references, schema = models_json_schema([(model, "validation") for model in dict.fromkeys(models)])
    definitions = _as_written(schema["$defs"])

    def declared(model: type[Settings]) -> Json:
        return definitions[references[model, "validation"]["$ref"].rpartition("/")[2]]

    entries = {name: _entry_of(declared(model)["properties"]) for name, model in params.items()}
    keys = {name: declared(model) for name, model in optimizers.items()}
    definitions |= {f"{name}_entry": entry for name, entry in entries.items()}
    definitions["OptimizerSettings"] = _optimizer(keys)
    _allow_shorthands(definitions)
    definitions["Entry"]["allOf"] = [_when("kind", name, _reference(f"{name}_entry")) for name in KINDS]
    spec = definitions.pop("Spec")
    properties = spec["properties"]
    properties["models"] = _models(properties["models"]["description"])
    _allow_targets(definitions["DatasetSettings"]["properties"], properties)
    metrics = _one_or_more({"enum": list(METRICS)})
    properties["metrics"] = {"description": properties["metrics"]["description"], **metrics}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "geoml spec",
        **spec,
        "$defs": definitions,
    }


def _as_written(node: Any) -> Any:
    """What people may type for each declared type: 28 for a column's name, and one value for a list."""
    if isinstance(node, list):
        return [_as_written(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {
        key: _as_written(value) for key, value in node.items() if key != "title" or isinstance(value, dict)
    }
    if node.get("type") == "string" and "enum" not in node and "const" not in node:
        return node | {"type": ["string", "number", "boolean"]}
    if node.get("type") in ("number", "integer"):  # tools that read YAML 1.1 take 1e-4 for text
        return node | {"type": [node["type"], "string"], "pattern": r"^[-+]?[\d.]+[eE][-+]?\d+$"}
    if node.get("type") == "array" and "items" in node:
        notes = {key: node[key] for key in ("description", "default") if key in node}
        return notes | _one_or_more(node["items"])
    return node


def _one_or_more(item: Json) -> Json:
    return {"anyOf": [item, {"type": "array", "items": item}]}


def _reference(name: str) -> Json:
    return {"$ref": f"#/$defs/{name}"}


def _when(key: str, value: str, then: Json) -> Json:
    return {"if": {"properties": {key: {"const": value}}, "required": [key]}, "then": then}


def _closed(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _entry_of(parameters: Json) -> Json:
    grid = _closed({name: _one_or_more(value) for name, value in parameters.items()})
    tune = {"propertyNames": {"enum": list(parameters)}}
    return {"properties": {"params": _closed(parameters), "grid": _one_or_more(grid), "tune": tune}}


def _optimizer(keys: dict[str, Json]) -> Json:
    names = {"enum": list(keys)}
    by_name = [_when("name", name, _closed(each["properties"])) for name, each in keys.items()]
    return {"anyOf": [names, {"type": "object", "properties": {"name": names}, "allOf": by_name}]}


def _allow_shorthands(definitions: Json) -> None:
    pair = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}
    definitions["Range"] = {"anyOf": [pair, definitions["Range"]]}
    ensemble = definitions["EnsembleSettings"]
    definitions["EnsembleSettings"] = {"anyOf": [ensemble["properties"]["method"], ensemble]}
    analyses = definitions["Analyses"]
    definitions["Analyses"] = _one_or_more({"anyOf": [{"enum": list(analyses["properties"])}, analyses]})
    ablation = definitions["Ablation"]["properties"]
    ablation["sets"] = {"anyOf": [ablation["sets"], {"type": "array", "items": {"type": "array"}}]}
    definitions["Entry"]["properties"]["kind"]["anyOf"] = [{"enum": list(KINDS)}, _NULL]


def _allow_targets(dataset: Json, spec: Json) -> None:
    """Several targets, and the settings that may be given for each."""

    def widen(holder: Json, key: str, wider: Callable[[Json], Json]) -> None:
        notes = {note: holder[key].pop(note) for note in ("description", "default") if note in holder[key]}
        holder[key] = notes | wider(holder[key])

    def or_by_target(value: Json) -> Json:
        return {"anyOf": [value, {"type": "object", "additionalProperties": value}]}

    widen(dataset, "target", _one_or_more)
    for key in BY_TARGET:
        if key == "trends":  # a mapping already, whose entries are an input's or a target's
            widen(dataset[key], "additionalProperties", or_by_target)
        else:
            widen(dataset, key, or_by_target)
    widen(spec, "checks", lambda lines: _one_or_more(or_by_target(lines)))


def _models(description: str) -> Json:
    entry = {"anyOf": [_reference("Entry"), _NULL]}
    # Without `kind`, the label is the kind.
    labelled = {
        name: entry | {"if": {"required": ["kind"]}, "else": _reference(f"{name}_entry")} for name in KINDS
    }
    mapping = {"type": "object", "properties": labelled, "additionalProperties": entry}
    return {
        "description": description,
        "anyOf": [{"const": "auto"}, _one_or_more({"enum": list(KINDS)}), mapping],
    }
