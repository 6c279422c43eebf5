"""From a file or a mapping to a valid spec, with every mistake reported at once."""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from geoml.errors import UserError
from geoml.models.base import Shape
from geoml.spec.document import Document
from geoml.spec.entries import entry_problems, with_defaults
from geoml.spec.messages import Problem, explain
from geoml.spec.rules import part_problems, planned_parts, size_problems, split_problems
from geoml.spec.schema import Entry, Spec

SpecSource = str | PathLike[str] | Mapping[str, Any]

_RIVALS = {"test": ("column", "outer"), "validation": ("column",), "outer": ("column",)}
_STAND_IN_DATASET = {"path": "", "target": "", "group": ["any"]}


class SpecError(UserError):
    """`sound` is the spec without its faulty sections, if it still says which table to check."""

    sound: Spec | None = None


def read_document(source: SpecSource, overrides: Sequence[str] = ()) -> Document:
    """The spec as written, with its shorthands spelt out and its table's path made absolute."""
    if isinstance(source, Mapping):
        document, folder = Document("spec", deepcopy(dict(source))), Path()
    else:
        document, folder = Document.read(Path(source)), Path(source).parent
        document.content.setdefault("name", Path(source).stem)
    for assignment in overrides:
        document.override(assignment)
    content = document.content
    if "ensemble" in content and content["ensemble"] is None:
        content["ensemble"] = "none"
    document.content = content = {key: value for key, value in content.items() if value is not None}
    if isinstance(dataset := content.get("dataset"), dict) and isinstance(
        dataset.get("path"), str | PathLike
    ):
        # A path typed on the command line is relative to where it was typed, as the shell completed it.
        typed = ("dataset", "path") in document.overridden and Path(dataset["path"]).exists()
        dataset["path"] = str(((Path() if typed else folder) / Path(dataset["path"]).expanduser()).absolute())
    if isinstance(split := content.get("split"), dict):
        _settle_split(split, {key[1] for key in document.overridden if key[0] == "split" and len(key) > 1})
    _spell_out_models(content)
    return document


def _settle_split(split: dict[str, Any], overridden: set[str]) -> None:
    """`--set` wins over a rival way of holding rows out in the file, and a rival over the default share."""
    for first, rivals in _RIVALS.items():
        for second in rivals:
            for winner, loser in ((first, second), (second, first)):
                switched_off = winner != "test" and split.get(winner) in (None, "0")
                if winner in overridden and loser not in overridden and not switched_off:
                    split.pop(loser, None)
    if not split.get("outer") and "repeats" not in overridden and overridden & {"test", "column"}:
        split.pop("repeats", None)
    if split.get("column") or split.get("outer"):
        split.setdefault("test", 0)


def _spell_out_models(content: dict[str, Any]) -> None:
    models = content.get("models", "auto")
    if models == "auto":
        content.pop("models", None)
        ensemble = content.get("ensemble", {})
        ensemble = {"method": ensemble} if isinstance(ensemble, str) else ensemble
        content["ensemble"] = ensemble
        return
    labels = [models] if isinstance(models, str) else models
    if isinstance(labels, list) and all(isinstance(label, str) for label in labels):
        models = dict.fromkeys(labels)
    if isinstance(models, dict):
        content["models"] = {
            str(label): {"kind": label} | (entry or {}) if isinstance(entry, dict | None) else entry
            for label, entry in models.items()
        }


def validate(document: Document) -> Spec:
    """Each sound section is checked against the others, even when some are faulty."""
    content = dict(document.content)
    problems: list[Problem] = []
    try:
        Spec.model_validate(content)
    except ValidationError as error:
        problems = explain(error, Spec, content, lambda key: key)
    faulty = {key[0] for key, _ in problems}
    models = content.get("models")
    entries = {
        label: Entry.model_validate(entry)
        for label, entry in (models.items() if isinstance(models, dict) else ())
        if not any(key[:2] == ("models", label) for key, _ in problems)
    }
    for label, entry in list(entries.items()):
        if faults := entry_problems(label, entry):
            problems += faults
            del entries[label]
    sound = {"dataset": _STAND_IN_DATASET} | {
        k: v for k, v in content.items() if k not in {*faulty, "models"}
    }
    spec = Spec.model_validate(sound)
    if models is not None:
        spec = spec.model_copy(update={"models": {label: with_defaults(e) for label, e in entries.items()}})
    problems += size_problems(spec)
    if "split" not in faulty:
        problems += [*split_problems(spec), *part_problems(spec, planned_parts(spec.split))]
    if problems or document.problems:
        failure = SpecError(*located(document, problems))
        failure.sound = None if faulty & {"dataset", "split"} else spec
        raise failure
    return spec


def located(document: Document, problems: Iterable[Problem]) -> list[str]:
    """The messages, each behind its file and line, in the file's order."""
    messages = [*document.problems, *(document.locate(key) + text for key, text in problems)]

    def line(message: str) -> int:
        match = re.match(rf"{re.escape(document.source)}:(\d+)", message)
        return int(match[1]) if match else 0

    return sorted(dict.fromkeys(messages), key=line)


def with_portfolio(spec: Spec, shape: Shape) -> Spec:
    """`models: auto`, written out for a training part of this size."""
    from geoml.models.portfolio import SHRINK, portfolio

    entries = {
        label: with_defaults(Entry.model_validate({"kind": label} | entry))
        for label, entry in portfolio(shape).items()
    }
    ensemble = spec.ensemble
    if ensemble and "shrink" not in ensemble.model_fields_set:
        ensemble = ensemble.model_copy(update={"shrink": SHRINK})
    return spec.model_copy(update={"models": entries, "ensemble": ensemble})
