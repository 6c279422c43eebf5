"""A spec with several targets, as an ordinary spec for each."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from geoml.data.parsing.names import index_meant
from geoml.data.settings import BY_TARGET
from geoml.errors import UserError, name_hint
from geoml.spec.document import Document, Key

MOST_TARGETS = 12


@dataclass(frozen=True)
class TargetDocument:
    document: Document
    own_features: bool  # `features` was given by target


def by_target(document: Document) -> list[TargetDocument]:
    """A document for each target. What is not given by target holds for all."""
    dataset = document.content.get("dataset")
    written = dataset.get("target") if isinstance(dataset, dict) else None
    names = written if isinstance(written, list) else [written]
    if not names or not all(isinstance(name, str | int | float) for name in names):
        return [TargetDocument(document, False)]  # its validation says what is wrong
    if len(names) > MOST_TARGETS:
        raise UserError(
            f"{document.locate(('dataset', 'target'))}A spec takes {MOST_TARGETS} targets at most."
        )
    return [_Picker(document, list(map(str, names)), index).pick() for index in range(len(names))]


class _Picker:
    def __init__(self, document: Document, targets: list[str], index: int) -> None:
        self._source = document
        self._document = deepcopy(document)
        self._targets = targets
        self._index = index

    def pick(self) -> TargetDocument:
        content = self._document.content
        dataset = content["dataset"]
        dataset["target"] = self._targets[self._index]
        given = [key for key in BY_TARGET if isinstance(dataset.get(key), dict)]
        for key in given:
            entries = dataset.pop(key)
            if key == "trends":
                dataset[key] = self._trends(entries)
                continue
            for name, value in entries.items():
                if self._is_own(name, ("dataset", key, name)) and value is not None:
                    dataset[key] = value
        if "checks" in content:
            content["checks"] = self._checks(content["checks"])
        return TargetDocument(self._document, "features" in given and "features" in dataset)

    def _trends(self, entries: dict[str, Any]) -> dict[str, Any]:
        """`{age: rises, slump: {water: rises}}`: a mapping is one target's own."""
        trends = {name: value for name, value in entries.items() if not isinstance(value, dict)}
        for name, value in entries.items():
            if isinstance(value, dict) and self._is_own(name, ("dataset", "trends", name)):
                trends |= value
        return trends

    def _checks(self, written: Any) -> list[Any]:
        own = list(self._own_checks(written, ("checks",)))
        for position, (key, _) in enumerate(own):
            if key in self._source.places:
                self._document.places["checks", str(position)] = self._source.places[key]
        return [line for _, line in own]

    def _own_checks(self, written: Any, key: Key) -> Iterator[tuple[Key, Any]]:
        """`slump: test_rmse <= 2` is a mapping to YAML, and text once it is quoted."""
        if isinstance(written, str) and ":" in written:
            name, _, line = written.rpartition(":")
            written = {name.strip(): line.strip()}
        if isinstance(written, list):
            for position, item in enumerate(written):
                yield from self._own_checks(item, (*key, str(position)))
        elif isinstance(written, dict):
            for name, lines in written.items():
                if self._is_own(name, (*key, name)):
                    yield from self._own_checks(lines, (*key, name))
        else:
            yield key, written

    def _is_own(self, name: str, key: Key) -> bool:
        index = index_meant(str(name), self._targets)
        if index is None:
            setting = "checks" if key[0] == "checks" else ".".join(key[:2])
            raise UserError(
                f"{self._source.locate(key)}{name}, in {setting}, is not a target. "
                + name_hint(str(name), self._targets)
            )
        return index == self._index
