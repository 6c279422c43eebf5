"""The functions of one or a few inputs from which the search builds equations."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geoml.arrays import Floats, Ints, Mask
from geoml.models.equations.inputs import Inputs


class Function(NamedTuple):
    """`text` is in the inputs x, y, z and the constants c, d, which are positive."""

    text: str
    compute: Callable[..., Any]
    directions: tuple[int, ...]  # whether it rises or falls with each input
    size: int  # that it adds to a term as a multiplier
    exponent_size: int  # that exp(b * function) adds; for a logarithm, that is a power
    rarity: int = 0  # the size that it is charged beyond its own


# Rarities, which grow with the number of features of the sort: among many, one may fit by luck.
_BEND = 8
_SHIFT = 16
_PAIR = 45
_FIXED = 10  # a multiplier in a product has an exponent that was chosen, though not fitted
_NEVER = 1000  # an exponent's size beyond any `max_size`
BASES = {
    "one": Function("1", lambda: np.float64(1), (), 0, 0),
    "category": Function("x", lambda x: x, (1,), 4, 6),
    "plain": Function("x", lambda x: x, (1,), 2, 5),
    "log": Function("ln(x)", np.log, (1,), 3, 4),
    "inverse": Function("1/x", lambda x: 1 / x, (-1,), 2, 5, _BEND),
    "root": Function("sqrt(x)", np.sqrt, (1,), 3, _NEVER, _BEND),
    "square": Function("x^2", np.square, (1,), 4, 7, _BEND),
    "saturating": Function("x/(c + x)", lambda x, c: x / (c + x), (1,), 6, _NEVER, _SHIFT),
    "inverse_shifted": Function("1/(x + c)", lambda x, c: 1 / (x + c), (-1,), 4, 7, _SHIFT),
    "log_shifted": Function("ln(x + c)", lambda x, c: np.log(x + c), (1,), 5, 6, _SHIFT),
    "ratio": Function("x/y", lambda x, y: x / y, (1, -1), 4, 7, _PAIR),
    "log_ratio": Function("ln(x/y)", lambda x, y: np.log(x / y), (1, -1), 5, 6, _PAIR),
    "log_sum": Function("ln(x + c*y)", lambda x, y, c: np.log(x + c * y), (1, 1), 7, 8, _PAIR),
    "log_sum_of_3": Function(
        "ln(x + c*y + d*z)", lambda x, y, z, c, d: np.log(x + c * y + d * z), (1, 1, 1), 11, 12, _PAIR
    ),
}
# The multipliers that are a power of their input.
POWERS = {"plain": 1.0, "inverse": -1.0, "root": 0.5, "square": 2.0}

_MULTIPLES = (0.25, 1.0, 4.0)  # of a constant's natural size, at which it starts
# These three are powers of 2. A smaller shift would put a pole beside the data, and a larger one is a line.
_NUDGES = (-1, -0.5, 0.5, 1)
_FARTHEST = 4
_LARGEST_SHIFT = 2
# A divisor's least value is at least this share of its median, so that its pole is far from the data.
_CLEAR_OF_ZERO = 0.05
_STEEPEST_POWER = 6
# A factor is steep if it outruns this power, and spans more than this ratio over the rows.
_STEEP_POWER = 4
_STEEP_SPAN = 5
UNITY = 0  # the place of the function 1 in every library


class Feature(NamedTuple):
    function: str
    columns: tuple[int, ...] = ()
    multiples: tuple[float, ...] = ()  # of the natural size of each constant

    @property
    def is_log(self) -> bool:
        return self.function.startswith("log")

    @property
    def in_exp(self) -> bool:
        """Whether exp(b * feature) is written so, and not as a power."""
        return not self.is_log and self.function not in ("category", "one")


class Library:
    """Features with their values on the rows. It grows by the relatives of those that prove useful."""

    # Each has an entry for every feature.
    directions: Floats  # for each column, 1 if the feature rises with it and -1 if it falls
    signed: Mask  # it is negative somewhere within the inputs' ranges
    is_log: Mask
    in_exp: Mask
    centres: Floats
    spreads: Floats
    magnitudes: Floats  # the root mean square
    # The values at the rows, then the points nearby, then the probes.
    standard: Floats  # standardised, as in an exponent
    scaled: Floats  # over the magnitude, as a multiplier
    steepest: Floats  # the largest size of b in exp(b * feature)
    steep_from: Floats  # the size of b from which that is steep
    sizes: Ints
    exponent_sizes: Ints
    rarities: Ints
    multiplier_rarities: Ints

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        X = inputs.X
        self._least = X.min(axis=0)
        self._greatest = X.max(axis=0)
        self._positive = self._least > 0
        self._divides = self._positive & (self._least >= _CLEAR_OF_ZERO * np.median(X, axis=0))
        self._paired = [column for column in inputs.paired if self._least[column] >= 0]
        self._points = np.vstack([X, inputs.nearby, *inputs.probes]).T
        self.first_probe = len(X) + len(inputs.nearby)
        self._widened: set[int] = set()
        self.places: dict[Feature, int] = {}
        self.features: list[Feature] = []
        self._add(
            [Feature("one"), *(feature for column in inputs.offered for feature in self._singles(column))]
        )

    def constants(self, feature: Feature) -> list[float]:
        """A shift's natural size is its input's median. A weight's makes two inputs count alike."""
        if not feature.multiples:
            return []
        first, *others = self.inputs.typical[list(feature.columns)]
        natural = [first / other for other in others] or [first]
        return [float(size * multiple) for size, multiple in zip(natural, feature.multiples, strict=True)]

    def add_pairs(self) -> None:
        self._add(list(self._pairs()))

    def widen(self, used: Sequence[int]) -> None:
        fresh = [place for place in used if place not in self._widened]
        self._widened.update(fresh)
        self._add([relative for place in fresh for relative in self._relatives(self.features[place])])

    def _singles(self, column: int) -> Iterator[Feature]:
        own = (column,)
        yield Feature("category" if self.inputs.is_category[column] else "plain", own)
        if len(np.unique(self.inputs.X[:, column])) <= 2:  # two values show no bend
            return
        if self._positive[column]:
            yield Feature("log", own)
        if self._divides[column]:
            yield Feature("inverse", own)
        if self._least[column] >= 0 or not self.inputs.trends[column]:  # across 0, a square turns round
            yield Feature("square", own)
        if self._least[column] >= 0:
            yield Feature("root", own)
            for multiple in _MULTIPLES:
                yield Feature("saturating", own, (multiple,))
                yield Feature("inverse_shifted", own, (multiple,))
                yield Feature("log_shifted", own, (multiple,))

    def _pairs(self) -> Iterator[Feature]:
        for pair in permutations(self._paired, 2):
            if self._divides[pair[1]]:
                yield Feature("ratio", pair)
            if self._positive[list(pair)].all():
                yield Feature("log_ratio", pair)
        for pair in combinations(self._paired, 2):
            # A sum of inputs that may both be 0 has a pole there, whether or not a row lies on it.
            if self.inputs.can_add(*pair) and self._positive[list(pair)].any():
                yield from (Feature("log_sum", pair, (multiple,)) for multiple in _MULTIPLES)

    def _relatives(self, feature: Feature) -> Iterator[Feature]:
        """The feature with a constant nudged, and a sum with one more input."""
        largest = _LARGEST_SHIFT if len(feature.columns) == 1 else _FARTHEST
        for index, multiple in enumerate(feature.multiples):
            for nudge in _NUDGES:
                power = round(float(np.log2(multiple)) + nudge, 1)
                if -_FARTHEST <= power <= largest:
                    multiples = list(feature.multiples)
                    multiples[index] = 2**power
                    yield feature._replace(multiples=tuple(multiples))
        if feature.function != "log_sum":
            return
        for column in self._paired:
            if column not in feature.columns and self.inputs.can_add(feature.columns[0], column):
                for multiple in _MULTIPLES:
                    yield Feature("log_sum_of_3", (*feature.columns, column), (*feature.multiples, multiple))

    def _add(self, offered: Sequence[Feature]) -> None:
        fresh = [feature for feature in dict.fromkeys(offered) if feature not in self.places]
        if not fresh:
            return
        for name, entries in self._described(fresh).items():
            setattr(self, name, np.concatenate([getattr(self, name), entries]) if self.features else entries)
        self.places |= {feature: place for place, feature in enumerate(fresh, len(self.features))}
        self.features += fresh

    def _described(self, features: Sequence[Feature]) -> dict[str, NDArray[Any]]:
        """The entries of these features in each of the library's arrays."""
        functions = [BASES[feature.function] for feature in features]
        values = np.empty((len(features), self._points.shape[1]))
        directions = np.zeros((len(features), len(self._points)))
        signed = []
        for row, (feature, function) in enumerate(zip(features, functions, strict=True)):
            columns = list(feature.columns)
            constants = self.constants(feature)
            values[row] = function.compute(*self._points[columns], *constants)
            directions[row, columns] = function.directions
            lowest = np.where(directions[row] > 0, self._least, self._greatest)[columns]
            signed.append(function.compute(*lowest, *constants) < 0)
        on_rows = values[:, : len(self.inputs.X)]
        centres = on_rows.mean(axis=1)
        spreads = on_rows.std(axis=1)
        magnitudes = np.hypot(centres, spreads)
        spreads[spreads == 0] = 1
        is_log = np.array([feature.is_log for feature in features])
        in_exp = np.array([feature.in_exp for feature in features])
        steepest = np.where(is_log, _STEEPEST_POWER, np.inf)
        # Near x, exp(b*x) acts as the power b*x.
        power = np.where(is_log, 1, np.median(np.abs(on_rows), axis=1) * in_exp)
        steep_from = np.maximum(_STEEP_POWER / power, np.log(_STEEP_SPAN) / np.ptp(on_rows, axis=1))
        sizes = np.array([function.size for function in functions])
        rarities = np.array([function.rarity for function in functions])
        return {
            "directions": directions,
            "signed": np.array(signed),
            "is_log": is_log,
            "in_exp": in_exp,
            "centres": centres,
            "spreads": spreads,
            "magnitudes": magnitudes,
            "standard": (values - centres[:, None]) / spreads[:, None],
            "scaled": values / magnitudes[:, None],
            "steepest": steepest,
            "steep_from": np.minimum(steep_from, steepest),
            "sizes": sizes,
            "exponent_sizes": np.array([function.exponent_size for function in functions]),
            "rarities": rarities,
            "multiplier_rarities": rarities + _FIXED * (sizes > 0),
        }
