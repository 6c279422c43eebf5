"""`--set` wins: what the file says against it is dropped, instead of being reported as a conflict."""

from typing import Any

from geoml.optimizers import ALGORITHMS
from geoml.spec.document import Document, Key

_SPLIT_RIVALS = (("test", "column"), ("test", "outer"), ("validation", "column"), ("outer", "column"))
_PARAMETER_SECTIONS = ("params", "grid", "tune")


def drop_rivals(document: Document) -> None:
    for key in sorted(document.overridden):
        for rival in _rivals(key, document.content):
            if not any(rival[: len(other)] == other for other in document.overridden):
                for holder in _mappings_at(rival[:-1], document.content):
                    holder.pop(rival[-1], None)


def _rivals(key: Key, content: dict[str, Any]) -> list[Key]:
    value = next((holder.get(key[-1]) for holder in _mappings_at(key[:-1], content)), None)
    match key:
        case ("split", name):
            return [("split", rival) for rival in _split_rivals(name, value)]
        case ("models", label, section, name) if section in _PARAMETER_SECTIONS:
            return [("models", label, other, name) for other in _PARAMETER_SECTIONS if other != section]
        case (*holder, "optimizer", "name") if str(value) in ALGORITHMS:
            # Such as jellyfish search's `beta`, on changing to another algorithm.
            every = {name for each in ALGORITHMS.values() for name in each.Settings.model_fields}
            foreign = every - ALGORITHMS[str(value)].Settings.model_fields.keys()
            return [(*holder, "optimizer", name) for name in foreign]
    return []


def _split_rivals(name: str, value: Any) -> list[str]:
    """The keys of `split` that cannot stand beside this one. A key that is turned off has none."""
    if name != "test" and value in (None, "0"):
        return ["repeats"] if name == "outer" else []
    rivals = [other for pair in _SPLIT_RIVALS if name in pair for other in pair if other != name]
    return [*rivals, "repeats"] if "outer" in rivals else rivals


def _mappings_at(key: Key, node: Any) -> list[dict[str, Any]]:
    """The mapping at `key`, or each of a list of them, as under `grid`."""
    for part in key:
        node = node.get(part) if isinstance(node, dict) else None
    return [each for each in (node if isinstance(node, list) else [node]) if isinstance(each, dict)]
