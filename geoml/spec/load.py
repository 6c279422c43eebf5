"""From a file or a mapping to a valid spec, with every mistake reported at once."""

import re
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from geoml.errors import UserError
from geoml.spec.document import Document, Key, in_full
from geoml.spec.entries import entry_problems, with_defaults
from geoml.spec.messages import SpecProblem, explain
from geoml.spec.overrides import drop_rivals
from geoml.spec.report import ReportSettings
from geoml.spec.rules import part_problems, planned_parts, size_problems, split_problems
from geoml.spec.schema import Entry, Spec

SpecSource = str | PathLike[str] | Mapping[str, Any]

_STAND_IN_DATASET = {"path": "", "target": ""}


class SpecError(UserError):
    """`sound` is the spec without its faulty sections, if it still says which table to check."""

    sound: Spec | None = None


def read_document(source: SpecSource, overrides: Sequence[str] = ()) -> Document:
    """The spec as written, with its shorthands spelt out and its table's path made absolute."""
    if isinstance(source, Mapping | pd.DataFrame):
        document = Document("spec", _plain_copy(source))
        folder = Path()
    elif not isinstance(source, str | PathLike):
        raise UserError(f"A spec is a dict or a YAML file's path, not a {type(source).__name__}.")
    else:
        document = Document.read(Path(source))
        folder = Path(source).parent
        document.content.setdefault("name", Path(source).stem)
    for assignment in overrides:
        document.override(assignment)
    drop_rivals(document)
    if document.content.get("ensemble", {}) is None:
        document.content["ensemble"] = "none"
    document.content = {key: value for key, value in document.content.items() if value is not None}
    dataset = document.content.get("dataset")
    if isinstance(dataset, dict) and isinstance(dataset.get("path"), str | PathLike):
        typed = ("dataset", "path") in document.overridden
        dataset["path"] = str(_table_path(dataset["path"], folder, typed).absolute())
    _spell_out_split(document.content)
    _spell_out_models(document.content)
    if "analyses" in document.content:
        document.content["analyses"] = in_full("analyses", document.content["analyses"])
    return document


def changed_report(settings: ReportSettings, overrides: Sequence[str]) -> ReportSettings:
    """A finished run's `report`, with these `--set report.key=value`. No other setting can change then."""
    document = Document("spec", {"report": settings.model_dump(mode="json")})
    for assignment in overrides:
        if not assignment.strip().startswith(("report.", "report=")):
            raise UserError(
                f"--set {assignment}: only the keys of report can be set, such as report.dpi=600."
            )
        document.override(assignment)
    if document.problems:
        raise UserError(*document.problems)
    content = document.content["report"]
    try:
        return ReportSettings.model_validate(content)
    except ValidationError as error:
        problems = explain(error, ReportSettings, content, lambda key: ("report", *key))
        raise UserError(*(document.locate(key) + sentence for key, sentence in problems)) from None


def _plain_copy(value: Any) -> Any:
    """A mapping from Python as YAML would give it: an array or a range is a list."""
    if isinstance(value, pd.DataFrame):
        raise UserError(
            "A data frame is neither a spec nor a path. Pass it beside the spec: "
            'geoml.run({"dataset": {"target": COLUMN}}, data=frame).'
        )
    if isinstance(value, np.ndarray | np.generic | pd.Index | pd.Series):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain_copy(item) for key, item in value.items()}
    return [_plain_copy(item) for item in value] if isinstance(value, list | tuple | range) else value


def _table_path(written: str | PathLike[str], folder: Path, typed: bool) -> Path:
    # A path typed on the command line is relative to where it was typed, as the shell completed it.
    if typed and Path(written).exists():
        return Path(written)
    path = folder / Path(written).expanduser()
    # A spec written on Windows also runs on the cluster.
    return path if path.exists() else folder / Path(str(written).replace("\\", "/")).expanduser()


def _spell_out_split(content: dict[str, Any]) -> None:
    split = content.get("split")
    if not isinstance(split, dict):
        return
    if split.get("outer") in (0, "0"):
        split["outer"] = None
    if (split.get("column") or split.get("outer")) and split.get("test") is None:
        split["test"] = 0


def _spell_out_models(content: dict[str, Any]) -> None:
    models = content.get("models", "auto")
    if models == "auto":
        content.pop("models", None)
        content.setdefault("ensemble", {})
    elif isinstance(models := in_full("models", models), dict):
        content["models"] = {str(label): _spelt_out(label, entry) for label, entry in models.items()}


def _spelt_out(label: str, entry: Any) -> Any:
    """A key left empty, as `params:` is when its lines are commented out, is as good as absent."""
    if not isinstance(entry, dict | None):
        return entry
    written = entry or {}
    empty = {key for key in Entry.model_fields if written.get(key) is None}
    return {"kind": label} | {key: value for key, value in written.items() if key not in empty}


def validate(document: Document) -> Spec:
    """Each sound section is checked against the others, even when some are faulty."""
    content = dict(document.content)
    problems: list[SpecProblem] = []
    try:
        Spec.model_validate(content)
    except ValidationError as error:
        problems = explain(error, Spec, content, lambda key: key)
    faulty = {key[0] for key, _ in problems}
    sound = {key: value for key, value in content.items() if key not in {*faulty, "models"}}
    spec = Spec.model_validate({"dataset": _STAND_IN_DATASET} | sound)
    if "models" in content:
        entries, faults = _sound_entries(content["models"], {key[:2] for key, _ in problems})
        problems += faults
        spec = spec.model_copy(update={"models": entries})
    problems += size_problems(spec)
    if "split" not in faulty:
        problems += [*split_problems(spec), *part_problems(spec, planned_parts(spec.split))]
    if problems or document.problems:
        failure = SpecError(*located(document, problems))
        failure.sound = None if faulty & {"dataset", "split"} else spec
        raise failure
    return spec


def _sound_entries(models: Any, faulty: set[Key]) -> tuple[dict[str, Entry], list[SpecProblem]]:
    """The entries that suit their kinds, with their defaults, and what is wrong with the others."""
    entries: dict[str, Entry] = {}
    problems: list[SpecProblem] = []
    if not isinstance(models, dict):
        return entries, problems
    for label, written in models.items():
        if ("models", label) in faulty:
            continue
        entry = Entry.model_validate(written)
        if faults := entry_problems(label, entry):
            problems += faults
        else:
            entries[label] = with_defaults(entry)
    return entries, problems


def located(document: Document, problems: Iterable[SpecProblem]) -> list[str]:
    """The messages, each behind its file and line, in the file's order."""
    messages = [*document.problems, *(document.locate(key) + text for key, text in problems)]

    def line(message: str) -> int:
        match = re.match(rf"{re.escape(document.source)}:(\d+)", message)
        return int(match[1]) if match else 0

    return sorted(dict.fromkeys(messages), key=line)
