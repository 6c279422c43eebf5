"""`dataset.trends` as a sign on each column, carried through the formulas of derived inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from geoml.arrays import Mask
from geoml.columns import TRENDS, Column
from geoml.data.prepare.request import Request
from geoml.data.prepare.values import Values
from geoml.errors import UserError
from geoml.formula import Formula
from geoml.formula.tree import Node, Number, substitute

_STEPS = 33  # across a source's range, at which a formula is tried on every row


def with_trends(
    request: Request, values: Values, rows: Mask, used: Mapping[str, Column], inputs: Sequence[str]
) -> dict[str, Column]:
    """`used`, with the signs under which a model obeys every declared trend, however its column is changed.

    A derived column changes only through its sources, so `wc: falls` gives water the sign -1 and cement +1.
    A source changes every input that is derived from it, so `cement: rises` gives wc the sign -1.
    """
    signs: dict[str, int] = {}
    causes: dict[str, str] = {}

    def refusal(declared: str, text: str) -> UserError:
        return UserError(f"{request.locate('dataset.trends')}dataset.trends.{declared}: {text}")

    def give(name: str, sign: int, declared: str) -> None:
        if signs.setdefault(name, sign) != sign:
            raise refusal(
                declared,
                f"with the trend of {causes[name]}, the target would have to both rise and fall with {name}. "
                "Drop one of the two trends, or the derived input that joins them.",
            )
        causes.setdefault(name, declared)

    for declared, word in request.trends.items():
        if declared == request.target or declared not in request.rules.closure(inputs):
            raise refusal(declared, "it is not an input. Drop its trend, or list it under dataset.features.")
        if used[declared].levels is not None:
            raise refusal(declared, "it is a category, and only a number can have a trend.")
        give(declared, TRENDS[word], declared)
        for source in request.rules.closure([declared]):
            is_stated_number = not used[source].formula and used[source].levels is None
            if is_stated_number and (direction := _direction(declared, source, values, rows)):
                give(source, direction * TRENDS[word], declared)

    for source in [name for name in signs if name not in request.formulas or name not in inputs]:
        for name in inputs:
            direction = _direction(name, source, values, rows)
            if direction is None or (direction and used[name].levels is not None):
                raise refusal(
                    causes[source],
                    f"the input {name} does not move one way with {source}, so no model could be held to "
                    f"this trend. Drop the trend, or leave {name} out.",
                )
            if direction:
                give(name, direction * signs[source], causes[source])
    return {name: replace(column, trend=signs.get(name, 0)) for name, column in used.items()}


def _direction(name: str, source: str, values: Values, rows: Mask) -> int | None:
    """+1 if a column never falls as `source` rises, -1 if it never rises, 0 if it stays, and else None."""
    if name == source:
        return 1
    if source not in values.rules.closure([name]):
        return 0
    stated = values.numbers(source)[rows]
    tried = []
    for value in np.linspace(np.nanmin(stated), np.nanmax(stated), _STEPS):
        written: dict[str, Node] = {source: Number(float(value))}
        for each in values.rules.closure([name]):
            if each in values.rules.formulas and each != source:
                written[each] = substitute(values.rules.formulas[each].root, written)
        tried.append(values.evaluate(Formula(written[name]))[rows])
    with np.errstate(invalid="ignore"):
        changes = np.diff(tried, axis=0)
    rises = bool((changes > 0).any())
    falls = bool((changes < 0).any())
    return None if rises and falls else rises - falls
