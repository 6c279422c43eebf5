"""Inputs that together name a mix or a material, which was then tested under several conditions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints
from geoml.columns import Column
from geoml.data.parsing.names import in_small_letters
from geoml.data.roles.codes import combined, count_of, lie_in_blocks

_LEAST_MIXES = 5  # fewer are the levels of an experiment, and say too little about a new one
_LEAST_SHARE_IN_SERIES = 0.5
_COMPLETE = 0.8  # the share of a condition's levels at which a mix is tested, in a planned series
_FEW_LEVELS = 12
_ROWS_A_LEVEL = 20
_MOST_OF_CHANCE = 0.8  # tied inputs show at most this share of the combinations that unrelated ones would
_PER_SPECIMEN = 0.8  # an input with this share of different values was measured on each specimen

_FEW_MATERIALS = 20
_LEAST_ROWS_A_MATERIAL = 3
_LEAST_LEVELS_A_MATERIAL = 0.7  # a property takes a value of its own in most materials
_MOST_PROPERTIES_PAIRED = 40

_CONDITION_WORD = re.compile(
    r"(?<![a-z])(ages?|days?|curing|cure|time|weeks?|months?|hours?|alter|tage|edad|idade|d[ií]as|[âa]ge|jours"
    r"|temp|temperatur[ea]?|cycles?)(?![a-z])"
)
_CONDITION_UNIT = re.compile(r"d|h|° ?[CF]|cycles?")
_STANDARD_AGE = 28
_USUAL_AGES = (1, 2, 3, 5, 7, 14, 21, 28, 56, 60, 84, 90, 91, 112, 120, 180, 270, 360, 365)


@dataclass(frozen=True, eq=False)
class _Factor:
    """An input, with any others that only rise or fall with it, as the sand content does with the fines."""

    names: list[str]
    levels: Ints  # each row's rank among the different values
    is_condition: bool
    could_be_property: bool  # a number without blanks

    @cached_property
    def count(self) -> int:
        return count_of(self.levels)

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """The first and the last row of each level."""
        rows = np.arange(len(self.levels))
        first = np.full(self.count, len(rows))
        last = np.zeros(self.count, np.intp)
        np.minimum.at(first, self.levels, rows)
        np.maximum.at(last, self.levels, rows)
        return first, last


def composition_columns(inputs: Sequence[Column], X: Floats) -> list[str]:
    """The inputs that say what a specimen is made of, if most rows share them with another."""
    factors = _factors(inputs, X)
    mix = _mix(factors, len(X))
    material = _material(factors, len(X))
    # Where a table is a few materials, it is they that a new row may not share, rather than the mixes.
    chosen = material if material and (not mix or _hold_several(material, mix)) else mix
    names = {name for factor in chosen for name in factor.names}
    return [column.name for column in inputs if column.name in names]


def is_condition(column: Column, values: Floats) -> bool:
    """Whether this is plainly an age, a temperature or a count of cycles."""
    if column.levels is not None:
        return False
    if names_condition(column.label) or _CONDITION_UNIT.fullmatch(column.unit or ""):
        return True
    return _STANDARD_AGE in values and bool(np.isin(values[~np.isnan(values)], _USUAL_AGES).all())


def names_condition(header: str) -> bool:
    return bool(_CONDITION_WORD.search(in_small_letters(header)))


def _factors(inputs: Sequence[Column], X: Floats) -> list[_Factor]:
    factors: dict[bytes, _Factor] = {}
    for column, values in zip(inputs, X.T, strict=True):
        if column.formula:
            continue
        rising = pd.factorize(values, sort=True, use_na_sentinel=False)[0]
        known = ~np.isnan(values)
        falling = np.where(known, rising.max(initial=0, where=known) - rising, rising)
        is_plain_number = column.levels is None and bool(known.all())
        factor = _Factor([], rising, is_condition(column, values), is_plain_number)
        factors.setdefault(min(rising.tobytes(), falling.tobytes()), factor).names.append(column.name)
    return list(factors.values())


def _sets(factors: Iterable[_Factor]) -> Ints:
    """The same number for rows that agree in all of these."""
    return combined([factor.levels for factor in factors])


def _mix(factors: list[_Factor], rows: int) -> list[_Factor]:
    # A density or a wave speed, measured on each specimen, would hide that the specimens share a mix.
    shared = [factor for factor in factors if factor.count < _PER_SPECIMEN * rows]
    mix = _without_conditions(factors, trust_names=True)
    if mix or len(shared) == len(factors):
        return mix
    return _without_conditions(shared, trust_names=False)


def _without_conditions(factors: list[_Factor], trust_names: bool) -> list[_Factor]:
    """What is left once the conditions are taken out, if that makes mixes.

    A condition is varied while all else stays the same. So is every factor of a full factorial design, but
    what is left of that is not tied. There only a name, such as the age, tells a condition.
    """
    varied = _varied_alone(factors)
    named = {factor for factor in varied if factor.is_condition}
    complete = {factor for factor, share in varied.items() if share >= _COMPLETE}
    for conditions in (named | complete, named or set(varied)):
        mix = [factor for factor in factors if factor not in conditions]
        if not conditions or not mix or count_of(_sets(mix)) < _LEAST_MIXES:
            continue
        if trust_names and conditions == named:
            return mix
        # Rows may also share a mix by chance, and then the other input has many levels, in no order.
        few = max(_FEW_LEVELS, len(mix[0].levels) / _ROWS_A_LEVEL)
        is_planned = lie_in_blocks(_sets(mix)) or all(each.count <= few for each in conditions - named)
        if is_planned and _are_tied(mix):
            return mix
    return []


def _varied_alone(factors: list[_Factor]) -> dict[_Factor, float]:
    """The factors in which most rows differ from another row that is the same in all else.

    Each comes with the mean share of its levels that such a series of rows holds.
    """
    if len(factors) < 2:
        return {}
    # A row's fingerprint is a sum of random numbers, one for each cell, so a factor is easily taken out.
    random = np.random.default_rng(0)
    marks = {factor: random.integers(2**63, size=factor.count, dtype=np.uint64) for factor in factors}
    fingerprints = np.zeros(len(factors[0].levels), np.uint64)
    for factor in factors:
        fingerprints += marks[factor][factor.levels]
    is_first_replicate = ~pd.Series(fingerprints).duplicated().to_numpy()
    # Where two factors together tell most rows apart, no third one is varied alone.
    finest = sorted(factors, key=lambda factor: factor.count)[-2:]
    alike = _sets(finest)
    are_told_apart = np.mean(np.bincount(alike)[alike] > 1) < _LEAST_SHARE_IN_SERIES
    varied = {}
    for factor in finest if are_told_apart else factors:
        series = pd.factorize(fingerprints - marks[factor][factor.levels])[0]
        levels_held = np.bincount(series, is_first_replicate)[series]
        if np.mean(levels_held > 1) >= _LEAST_SHARE_IN_SERIES:
            varied[factor] = float(levels_held.mean() / factor.count)
    return varied


def _are_tied(factors: list[_Factor]) -> bool:
    """Whether the factors show clearly fewer combinations than they do when each is shuffled."""
    random = np.random.default_rng(0)
    by_chance = count_of(combined([random.permutation(factor.levels) for factor in factors]))
    return count_of(_sets(factors)) <= _MOST_OF_CHANCE * by_chance


def _material(factors: list[_Factor], rows: int) -> list[_Factor]:
    """The properties of a set of materials, known by two that change together, as a soil's limits do."""
    most = rows / _LEAST_ROWS_A_MATERIAL
    candidates = [
        factor
        for factor in factors
        if factor.could_be_property and not factor.is_condition and 2 < factor.count <= most
    ]
    pairs = [
        pair for pair in combinations(candidates[:_MOST_PROPERTIES_PAIRED], 2) if _go_together(*pair, most)
    ]
    if not pairs:
        return []
    materials = min(map(_sets, pairs), key=count_of)
    properties = [
        each for each in factors if count_of(combined([materials, each.levels])) == count_of(materials)
    ]
    # Where no input varies within a material, its rows are replicates, which stay together anyway.
    return properties if len(properties) < len(factors) else []


def _go_together(first: _Factor, second: _Factor, most_materials: float) -> bool:
    most = min(most_materials, min(first.count, second.count) / _LEAST_LEVELS_A_MATERIAL)
    # A level that begins and ends beside different levels of the other makes two combinations at least.
    # That clears most pairs without a look at every row.
    top, bottom = first.ends
    if first.count + np.count_nonzero(second.levels[top] != second.levels[bottom]) > most:
        return False
    return _LEAST_MIXES <= count_of(_sets([first, second])) <= most


def _hold_several(material: list[_Factor], mix: list[_Factor]) -> bool:
    """Whether the materials are few, and most were made into several mixes."""
    mixes_of_each = pd.Series(_sets(mix)).groupby(_sets(material)).nunique()
    return len(mixes_of_each) <= _FEW_MATERIALS and mixes_of_each.median() > 1
