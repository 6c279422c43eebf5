"""What all training rows have in common beyond their ranges, in terms that an engineer would check.

Each rule is a small record over a few columns. A blank never breaks one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints, Mask
from geoml.columns import Column
from geoml.records import Record
from geoml.wording import as_measured, joined, rounded

_SAME_MATERIAL = 0.02  # of each property's range: room for rounding
_IMMOVABLE = 1e9  # the weight of an input that may not move, where the others have 1


@dataclass(frozen=True, eq=False)
class DomainRule(Record, abstract=True):
    def excess(self, X: Floats) -> Floats:
        """0 where a row keeps the rule. Elsewhere it grows with the breach, which leads a search back."""
        raise NotImplementedError

    def reason(self, row: Floats, inputs: Sequence[Column]) -> str:
        """How this row breaks the rule."""
        raise NotImplementedError

    def nearest(self, X: Floats, movable: Mask) -> Floats:
        """The rows with their `movable` inputs put where the rule holds, if chance would never hit that."""
        return X


@dataclass(frozen=True, eq=False)
class RatioRange(DomainRule, tag="ratio_range"):
    """One input over another or over a sum of others, such as water over binder, stays as tested."""

    numerator: int
    denominator: Ints
    low: float  # as tested
    high: float
    leeway: float  # the factor by which a ratio may pass them

    def ratios(self, X: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return X[:, self.numerator] / X[:, self.denominator].sum(axis=1)

    def excess(self, X: Floats) -> Floats:
        return _beyond(self.ratios(X), self.low / self.leeway, self.high * self.leeway)

    def reason(self, row: Floats, inputs: Sequence[Column]) -> str:
        divisor = " + ".join(inputs[index].name for index in self.denominator)
        if len(self.denominator) > 1:
            divisor = f"({divisor})"
        return (
            f"{inputs[self.numerator].name} / {divisor} is {rounded(self.ratios(row[None])[0], 3)}, "
            f"and the training rows have {rounded(self.low, 3)} to {rounded(self.high, 3)}"
        )


@dataclass(frozen=True, eq=False)
class ProductRange(DomainRule, tag="product_range"):
    """Where one input falls as another rises, as voids over cement does with the dose, so it must go on.

    Such rows lie along a hyperbola. Its empty corner is within every range, and within a straight envelope.
    Where `others` all but settle the product, as a soil and its density do, the range moves with them:
    it is multiplied by exp((others - centre) . slopes).
    """

    columns: Ints
    low: float  # as tested
    high: float
    leeway: float  # the factor by which a product may pass them
    others: Ints
    centre: Floats
    slopes: Floats

    def excess(self, X: Floats) -> Floats:
        with np.errstate(all="ignore"):
            products = X[:, self.columns].prod(axis=1) / self._factor(X)
            return _beyond(products, self.low / self.leeway, self.high * self.leeway)

    def reason(self, row: Floats, inputs: Sequence[Column]) -> str:
        names = " times ".join(inputs[index].name for index in self.columns)
        factor = self._factor(row[None])[0]
        whose = "training rows like this one" if len(self.others) else "the training rows"
        return (
            f"{names} is {rounded(row[self.columns].prod(), 3)}, "
            f"and {whose} have {rounded(self.low * factor, 3)} to {rounded(self.high * factor, 3)}"
        )

    def _factor(self, X: Floats) -> Floats:
        return np.exp((X[:, self.others] - self.centre) @ self.slopes)


@dataclass(frozen=True, eq=False)
class KnownBlends(DomainRule, tag="known_blends"):
    """The additions in a row, which are inputs that may be 0, were all used together in some training row."""

    columns: Ints
    blends: Mask  # (blends, columns): the additions that each has. None is part of another
    largest: Floats  # dose of each addition

    def excess(self, X: Floats) -> Floats:
        """The least that must be taken out, in shares of the largest doses."""
        return (self._doses(X) @ ~self.blends.T).min(axis=1)

    def reason(self, row: Floats, inputs: Sequence[Column]) -> str:
        clash = self._doses(row[None])[0] > 0
        for place in np.flatnonzero(clash):  # name only the additions that it takes
            clash[place] = False
            clash[place] = self.blends[:, clash].all(axis=1).any()
        return f"no training row has {joined(inputs[index].name for index in self.columns[clash])} together"

    def nearest(self, X: Floats, movable: Mask) -> Floats:
        movable = movable[self.columns]
        losses = self._doses(X) * np.where(movable, 1.0, _IMMOVABLE)
        kept = self.blends[(losses @ ~self.blends.T).argmin(axis=1)]
        nearest = X.copy()
        nearest[:, self.columns] = np.where(kept | ~movable, X[:, self.columns], 0.0)
        return nearest

    def _doses(self, X: Floats) -> Floats:
        return np.nan_to_num(X[:, self.columns] / self.largest).clip(0, 1)


@dataclass(frozen=True, eq=False)
class KnownMaterials(DomainRule, tag="known_materials"):
    """Inputs that only describe a few materials, as LL and fines do seven soils, are those of one of them."""

    columns: Ints
    materials: Floats  # (materials, columns)

    def excess(self, X: Floats) -> Floats:
        return np.maximum(self._gaps(X).max(axis=2).min(axis=1) - _SAME_MATERIAL, 0)

    def reason(self, row: Floats, inputs: Sequence[Column]) -> str:
        names = joined(inputs[index].name for index in self.columns)
        return f"a new material: the training rows have only {len(self.materials)} combinations of {names}"

    def nearest(self, X: Floats, movable: Mask) -> Floats:
        movable = movable[self.columns]
        distances = self._gaps(X) @ np.where(movable, 1.0, _IMMOVABLE)
        nearest = X.copy()
        nearest[:, self.columns[movable]] = self.materials[distances.argmin(axis=1)][:, movable]
        return nearest

    def matches(self, X: Floats) -> Mask:
        """(rows, materials). A row matches several that are all but alike, or that a blank leaves open."""
        return np.asarray((self._gaps(X) <= _SAME_MATERIAL).all(axis=2))

    def closest(self, X: Floats) -> Ints:
        return np.asarray(self._gaps(X).sum(axis=2).argmin(axis=1))

    def _gaps(self, X: Floats) -> Floats:
        """(rows, materials, columns), in shares of each column's range."""
        gaps = np.abs(X[:, None, self.columns] - self.materials) / np.ptp(self.materials, axis=0)
        return np.nan_to_num(gaps)


@dataclass(frozen=True, eq=False)
class RangesByClass(DomainRule, abstract=True):
    """Within each class of rows, numbers stay in the ranges that this class was tested in."""

    columns: Ints
    low: Floats  # (classes, columns), as tested
    high: Floats
    leeway: Floats  # by which a value may pass them

    def excess(self, X: Floats) -> Floats:
        return self._breaches(X).sum(axis=1)

    def reason(self, row: Floats, inputs: Sequence[Column]) -> str:
        """Of the worst breach."""
        place = int(self._breaches(row[None]).argmax())
        cell = self._members(row[None]).argmax(), place
        tested = as_measured(self.low[cell])
        if self.high[cell] > self.low[cell]:
            tested += f" to {as_measured(self.high[cell])}"
        value = f"{inputs[self.columns[place]].name} {as_measured(row[self.columns[place]])}"
        return f"{value} was not tested with {self._class_name(row, inputs)}, which has {tested}"

    def _members(self, X: Floats) -> Mask:
        """(rows, classes): each row's class, if it has one."""
        raise NotImplementedError

    def _class_name(self, row: Floats, inputs: Sequence[Column]) -> str:
        raise NotImplementedError

    def _breaches(self, X: Floats) -> Floats:
        """(rows, columns)."""
        members = self._members(X)
        own = members.argmax(axis=1)
        beyond = _beyond(X[:, self.columns], (self.low - self.leeway)[own], (self.high + self.leeway)[own])
        return np.where(members.any(axis=1, keepdims=True), beyond, 0.0)


@dataclass(frozen=True, eq=False)
class CategoryRanges(RangesByClass, tag="category_ranges"):
    category: int
    levels: Floats  # rising

    def _members(self, X: Floats) -> Mask:
        return np.asarray(X[:, [self.category]] == self.levels)

    def _class_name(self, row: Floats, inputs: Sequence[Column]) -> str:
        category = inputs[self.category]
        level = row[self.category]
        level_name = as_measured(level) if category.levels is None else f'"{category.levels[int(level)]}"'
        return f"{category.name} {level_name}"


@dataclass(frozen=True, eq=False)
class MaterialRanges(RangesByClass, tag="material_ranges"):
    """A soil that numbers describe is a category too: a similar soil's tests do not stand for its own."""

    known: KnownMaterials

    def _members(self, X: Floats) -> Mask:
        is_described = ~np.isnan(X[:, self.known.columns]).any(axis=1, keepdims=True)
        return np.asarray(self.known.matches(X) & is_described)

    def _class_name(self, row: Floats, inputs: Sequence[Column]) -> str:
        return "this material"


def _beyond(values: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """How far each value is outside a range, in widths of it and at most 1."""
    return np.nan_to_num(np.abs(values - values.clip(low, high)) / (high - low)).clip(max=1)
