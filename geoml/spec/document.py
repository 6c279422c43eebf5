"""YAML to nested dicts, lists and text, remembering the line of each.

Scalars stay text, so YAML never guesses that `NO` is false or `010` is eight: the schema decides.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from geoml.errors import UserError

MOST_BYTES = 1_000_000
MOST_VALUES = 100_000
MOST_DEPTH = 20

Key = tuple[str, ...]
_NULLS = {"", "~", "null", "Null", "NULL"}
# What PyYAML's words mean, for the slips that are commonest.
_YAML_ADVICE = {
    "'\\t'": "Indent with spaces, not tabs.",
    "escape": "A backslash cannot stand in double quotes: use single quotes, or / in a path.",
    "mapping values": "Check the indentation, and quote any text that holds a colon.",
}


def in_full(key: str, value: Any) -> Any:
    """`optimizer: js`, `ensemble: mean` and `models: [rf, gp]` as the mappings that they are short for."""
    if key == "models" and value != "auto":
        labels = [value] if isinstance(value, str) else value
        if isinstance(labels, list) and all(isinstance(label, str) for label in labels):
            return dict.fromkeys(labels)
    if key == "analyses" and isinstance(value, str | list):  # each item is a name, or a name with its keys
        asked: dict[str, Any] = {}
        for item in [value] if isinstance(value, str) else value:
            asked |= item if isinstance(item, dict) else {str(item): None}
        return asked
    short_for = {"optimizer": "name", "ensemble": "method"}.get(key)
    return {short_for: value} if short_for and isinstance(value, str) else value


class _Composer(yaml.BaseLoader):
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MOST_DEPTH:
            raise yaml.MarkedYAMLError(
                problem=f"it is nested more than {MOST_DEPTH} levels deep", problem_mark=self.get_mark()
            )
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


@dataclass
class Document:
    """A spec before validation."""

    source: str
    content: dict[str, Any] = field(default_factory=dict)
    places: dict[Key, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    overridden: set[Key] = field(default_factory=set)
    _values: int = 0

    @classmethod
    def read(cls, path: Path) -> "Document":
        try:
            with path.open("rb") as file:
                text = file.read(MOST_BYTES + 1)
        except OSError as error:
            raise UserError(f"{path}: the spec cannot be read: {error.strerror}.") from None
        if len(text) > MOST_BYTES:
            raise UserError(f"{path} is too large for a spec: the limit is {MOST_BYTES:,} bytes.")
        document = cls(str(path))
        content = document._parse(text, (), None)
        if not isinstance(content, dict):
            raise UserError(
                f"{path}:1: this is not a spec, which is YAML with at least dataset.path and dataset.target. "
                "`geoml init TABLE --target COLUMN` writes one."
            )
        document.content = content
        return document

    def locate(self, key: Sequence[object]) -> str:
        """The prefix for a message: the place of `key`, or of the nearest thing that holds it."""
        parts = tuple(str(part) for part in key)
        while parts and parts not in self.places:
            parts = parts[:-1]
        return f"{self.places.get(parts, self.source)}: "

    def override(self, assignment: str) -> None:
        """Apply one `--set key.path=value`."""
        dotted, equals, text = assignment.partition("=")
        place = f"--set {assignment}"
        key = tuple(part.strip() for part in dotted.split("."))
        if not equals or not all(key):
            self.problems.append(f"{place}: write it as key=value, such as split.test=0.3.")
            return
        holder = self.content
        for depth, part in enumerate(key[:-1], start=1):
            inner = in_full(part, holder.get(part))
            if isinstance(inner, list):
                self.problems.append(f"{place}: {'.'.join(key[:depth])} is a list. Set it whole.")
                return
            holder[part] = inner if isinstance(inner, dict) else {}
            self.places.setdefault(key[:depth], place)
            holder = holder[part]
        self.places = {known: at for known, at in self.places.items() if known[: len(key)] != key}
        self.places[key] = place
        self.overridden.add(key)
        holder[key[-1]] = self._parse(text, key, place)

    def _parse(self, text: str | bytes, key: Key, place: str | None) -> Any:
        try:
            node = yaml.compose(text, _Composer)
        except yaml.MarkedYAMLError as error:
            raise UserError(self._syntax_problem(error, place)) from None
        except yaml.YAMLError:
            raise UserError(
                f"{place or self.source}: a spec is plain text, saved as UTF-8. This is not."
            ) from None
        return None if node is None else self._build(node, key, place)

    def _syntax_problem(self, error: yaml.MarkedYAMLError, place: str | None) -> str:
        """`place` is that of a `--set`, which has no lines."""
        problem = str(error.problem)
        advice = [text for sign, text in _YAML_ADVICE.items() if sign in problem]
        if not place and error.context_mark:
            problem += f" ({error.context} from line {error.context_mark.line + 1})"
        if not place and error.problem_mark:
            place = f"{self.source}:{error.problem_mark.line + 1}"
        return " ".join([f"{place or self.source}: this is not valid YAML: {problem}.", *advice])

    def _build(self, node: yaml.Node, key: Key, place: str | None) -> Any:
        self._values += 1
        if self._values > MOST_VALUES or len(key) > MOST_DEPTH:
            raise UserError(
                f"{self._place(node, place)}: with its aliases expanded, the spec passes the limit of "
                f"{MOST_VALUES:,} values or {MOST_DEPTH} levels."
            )
        if isinstance(node, yaml.MappingNode):
            return self._build_mapping(node, key, place)
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                self.places[(*key, str(index))] = self._place(item, place)
            return [self._build(item, (*key, str(index)), place) for index, item in enumerate(node.value)]
        assert isinstance(node, yaml.ScalarNode)
        return None if node.style is None and node.value in _NULLS else node.value

    def _build_mapping(self, node: yaml.MappingNode, key: Key, place: str | None) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for name_node, value_node in node.value:
            here = self._place(name_node, place)
            if not isinstance(name_node, yaml.ScalarNode):
                self.problems.append(f"{here}: a key must be text. Put it in quotes.")
            elif (name := name_node.value) == "<<":
                merged = self._merged(value_node, (*key, name), place) | merged
            elif name in own:
                first = self.places[(*key, name)]
                self.problems.append(f"{here}: {'.'.join((*key, name))} is repeated; it is also at {first}.")
            else:
                self.places[(*key, name)] = here
                own[name] = self._build(value_node, (*key, name), place)
        return merged | own

    def _merged(self, node: yaml.Node, key: Key, place: str | None) -> dict[str, Any]:
        value = self._build(node, key, place)
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(source, Mapping) for source in sources):
            self.problems.append(f"{self._place(node, place)}: << merges mappings only.")
            return {}
        return {name: item for source in reversed(sources) for name, item in source.items()}

    def _place(self, node: yaml.Node, place: str | None) -> str:
        return place or f"{self.source}:{node.start_mark.line + 1}"
