"""Mixes that are given, not searched for: those that were tested, and the candidates of `suggest --from`."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from geoml.arrays import Floats
from geoml.data.loading.new_rows import read_new
from geoml.design.question import Question
from geoml.errors import UserError


class Candidates(NamedTuple):
    V: Floats
    frame: pd.DataFrame  # their own rows in the user's table
    notices: list[str]


def tested_mixes(question: Question) -> Floats:
    """Those that would be an answer: not those on another soil, or beyond `--where`."""
    V = _at_the_required_age(question, question.variables.tested)
    V = V[question.allows(V)]
    return V[np.unique(_comparable(V), axis=0, return_index=True)[1]]


def untested_candidates(question: Question, source: Path | pd.DataFrame, tested: Floats) -> Candidates:
    """The table's mixes that would be an answer, each once, and none that was tested."""
    candidates = _read(question, source)
    known = set(map(bytes, _comparable(tested)))
    rows = []
    for row in np.flatnonzero(question.allows(candidates.V)):
        if (mix := bytes(_comparable(candidates.V[row]))) not in known:
            known.add(mix)
            rows.append(int(row))
    if not rows:
        raise UserError("No candidate is left: each was tested already, or breaks --fix, --range or --where.")
    return Candidates(candidates.V[rows], candidates.frame.iloc[rows], candidates.notices)


def _comparable(V: Floats) -> Floats:
    """In single precision, so that a mix is the same however its last digits were computed."""
    return np.nan_to_num(V, nan=np.inf).astype(np.float32) + 0.0


def _at_the_required_age(question: Question, V: Floats) -> Floats:
    """A mix is the same mix at any age: the inputs that requirements set are given one value."""
    V = V.copy()
    for index in question.staged:
        if question.limits[index].fixed:
            V[:, index] = question.limits[index].low
    return question.variables.derive(V)


def _read(question: Question, source: Path | pd.DataFrame) -> Candidates:
    """The table need not have an input that has one value anyway, such as the age."""
    variables = question.variables
    stated = [index for index, column in enumerate(variables.columns) if not column.formula]
    needed = [index for index in stated if not question.limits[index].fixed]

    def read(indices: list[int]) -> Candidates:
        inputs = tuple(variables.columns[index] for index in indices)
        rows = read_new(source, replace(variables.schema, inputs=inputs, sources=()))
        V = np.tile([limit.low for limit in question.limits], (len(rows.X), 1))
        V[:, indices] = rows.X
        answered = ~np.isin(np.arange(len(rows.frame)), list(rows.unanswered))
        return Candidates(_at_the_required_age(question, V), rows.frame[answered], list(rows.notices))

    def is_in_table(index: int) -> bool:
        with suppress(UserError):
            return bool(read([index]))
        return False

    optional = [index for index in stated if index not in needed and index not in question.staged]
    return read(sorted([*needed, *filter(is_in_table, optional)]))
