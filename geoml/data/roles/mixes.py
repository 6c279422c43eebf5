"""Inputs that together name a mix or a material, which was then tested under several conditions."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints
from geoml.columns import Column

LEAST_MIXES = 5  # fewer are the levels of an experiment, and say too little about a new one

_LEAST_SHARE_IN_SERIES = 0.5
_MOST_OF_CHANCE = 0.8  # tied columns show at most this share of the combinations that unrelated ones would
_PER_SPECIMEN = 0.8  # a column with this share of different values was measured on each specimen
_LEAST_ROWS_A_MATERIAL = 3
_LEAST_LEVELS_A_MATERIAL = 0.7  # a property takes a value of its own in most materials
_MOST_PROPERTIES_PAIRED = 40
_FIRST_ROWS = 2_000
_FEW_MATERIALS = 20
_FEW_LEVELS = 12
_MOST_RUNS_A_CODE = 1.2

_CONDITION_WORD = re.compile(
    r"(?<![a-z])(ages?|days?|curing|cure|time|weeks?|months?|hours?|alter|tage|edad|idade|d[ií]as|[âa]ge|jours"
    r"|temp|temperatur[ea]?|cycles?)(?![a-z])"
)
_CONDITION_UNIT = re.compile(r"d|h|° ?[CF]|cycles?")
_USUAL_AGES = {1, 2, 3, 5, 7, 14, 21, 28, 56, 60, 84, 90, 91, 112, 120, 180, 270, 360, 365}


def composition_columns(inputs: Sequence[Column], X: Floats) -> list[str]:
    """The inputs that say what a specimen is made of, if most rows share them with another.

    Where a table is a few materials, it is they that a new row may not share, rather than the mixes.
    """
    codes = _level_codes(inputs, X)
    materials = _materials(inputs, X, codes)
    chosen = _mix(inputs, X, codes)
    if materials is not None:
        properties = [index for index, levels in codes.items() if _is_constant_within(levels, materials)]
        # Where no input varies within a material, its rows are replicates, which stay together anyway.
        if len(properties) < len(codes) and (not chosen or _hold_several(materials, codes, chosen)):
            chosen = properties
    return [inputs[index].name for index in chosen]


def _hold_several(materials: Ints, codes: dict[int, Ints], mix: list[int]) -> bool:
    """Whether the materials are few, and most were made into several mixes."""
    mixes = pd.Series(_combined([codes[index] for index in mix]))
    return _count(materials) <= _FEW_MATERIALS and mixes.groupby(materials).nunique().median() > 1


def _materials(inputs: Sequence[Column], X: Floats, codes: dict[int, Ints]) -> Ints | None:
    """Each row's material, known by two properties such as the liquid limit and the fines content.

    They change together, but neither only rises or falls with the other, as the sand does with the fines.
    """
    candidates = [
        index
        for index, levels in codes.items()
        if inputs[index].levels is None
        and 2 < _count(levels) <= len(X) / _LEAST_ROWS_A_MATERIAL
        and not (np.isnan(X[:, index]).any() or is_condition(inputs[index], X[:, index]))
    ]
    found = []
    for first, second in combinations(candidates[:_MOST_PROPERTIES_PAIRED], 2):
        fewer, more = sorted([_count(codes[first]), _count(codes[second])])
        most = min(fewer / _LEAST_LEVELS_A_MATERIAL, len(X) / _LEAST_ROWS_A_MATERIAL)
        # The first rows clear most pairs of a long table.
        if more > most or _count(_combined([codes[first][:_FIRST_ROWS], codes[second][:_FIRST_ROWS]])) > most:
            continue
        materials = _combined([codes[first], codes[second]])
        if LEAST_MIXES <= _count(materials) <= most and _ranking(X[:, first]) != _ranking(X[:, second]):
            found.append(materials)
    return min(found, key=_count, default=None)


def _mix(inputs: Sequence[Column], X: Floats, codes: dict[int, Ints]) -> list[int]:
    """The inputs that make a mix, where most rows are one of a series of tests on the same mix."""
    known = {index for index in codes if is_condition(inputs[index], X[:, index])}
    # A density or a wave speed, measured on each specimen, would hide that the specimens share a mix.
    shared = {index: levels for index, levels in codes.items() if _count(levels) < _PER_SPECIMEN * len(X)}
    for columns in [codes, shared] if len(shared) < len(codes) else [codes]:
        varied = _varied_alone(columns)
        conditions = (varied & known) or varied
        mix = {index: levels for index, levels in columns.items() if index not in conditions}
        if not conditions or not mix or _count(mixes := _combined(list(mix.values()))) < LEAST_MIXES:
            continue
        # In a full factorial design every input is varied alone, and only an age or its like is a condition.
        if columns is codes and varied & known:
            return list(mix)
        # Rows may also share a mix by chance, and then the other input has many levels, in no order.
        planned = lie_in_blocks(mixes) or all(_count(codes[index]) <= _FEW_LEVELS for index in conditions)
        if planned and _are_tied(mix, X):
            return list(mix)
    return []


def lie_in_blocks(codes: Ints) -> bool:
    """Whether rows with one code, numbered from 0, nearly always follow each other."""
    return bool(1 + np.count_nonzero(np.diff(codes)) <= _MOST_RUNS_A_CODE * _count(codes))


def is_condition(column: Column, values: Floats) -> bool:
    """Whether this is plainly an age, a temperature or a count of cycles."""
    if column.levels is not None:
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.label).casefold()
    if _CONDITION_WORD.search(words) or _CONDITION_UNIT.fullmatch(column.unit or ""):
        return True
    seen = set(pd.unique(values[~np.isnan(values)]).tolist())
    return 28 in seen and seen <= _USUAL_AGES


def _varied_alone(codes: dict[int, Ints]) -> set[int]:
    """The columns in which most rows differ from another row that is the same in all else."""
    factors = _factors(codes)
    if len(factors) < 2:
        return set()
    # A row's fingerprint is a sum of random numbers, one for each cell, so a column is easily taken out.
    random = np.random.default_rng(0)
    marks = [random.integers(2**63, size=_count(levels), dtype=np.uint64) for levels in factors]
    whole = np.zeros(len(factors[0]), np.uint64)
    for levels, mark in zip(factors, marks, strict=True):
        whole += mark[levels]
    is_first = ~pd.Series(whole).duplicated().to_numpy()
    varied = set()
    for levels, mark in zip(factors, marks, strict=True):
        series = pd.factorize(whole - mark[levels])[0]
        in_series = np.bincount(series, is_first)[series] > 1
        if in_series.mean() >= _LEAST_SHARE_IN_SERIES:
            varied |= {index for index, own in codes.items() if np.array_equal(own, levels)}
    return varied


def _are_tied(codes: dict[int, Ints], X: Floats) -> bool:
    """Whether the columns show clearly fewer combinations than they do when each is shuffled.

    Columns that rank the rows alike, such as the contents of sand and of fines, are one quantity.
    """
    quantities = {_ranking(X[:, index]): levels for index, levels in codes.items()}
    factors = list(quantities.values())
    random = np.random.default_rng(0)
    by_chance = _count(_combined([random.permutation(levels) for levels in factors]))
    return _count(_combined(factors)) <= _MOST_OF_CHANCE * by_chance


def _ranking(values: Floats) -> bytes:
    """The same for two columns if one only rises, or only falls, with the other."""
    return min(np.unique(signed, return_inverse=True)[1].tobytes() for signed in (values, -values))


def _level_codes(inputs: Sequence[Column], X: Floats) -> dict[int, Ints]:
    """By position, each input that is not derived, with its values numbered in order of appearance."""
    return {
        index: pd.factorize(X[:, index], use_na_sentinel=False)[0]
        for index, column in enumerate(inputs)
        if not column.formula
    }


def _factors(codes: dict[int, Ints]) -> list[Ints]:
    """Columns that divide the rows alike, such as an age and its logarithm, are one factor."""
    return list({levels.tobytes(): levels for levels in codes.values()}.values())


def _combined(columns: list[Ints]) -> Ints:
    """A number for each combination of levels."""
    combined = columns[0]
    for levels in columns[1:]:
        combined = pd.factorize(combined * _count(levels) + levels)[0]
    return combined


def _is_constant_within(levels: Ints, sets: Ints) -> bool:
    return _count(_combined([sets, levels])) == _count(sets)


def _count(levels: Ints) -> int:
    return int(levels.max()) + 1
