"""Suggested mixes as rows that can be pasted below the user's own table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from geoml.arrays import Floats
from geoml.data.parsing.cells import Cells
from geoml.data.roles.sources import PLACES, plural_of
from geoml.design.question import Question

_REASON = "reason"


def batch_table(
    question: Question, V: Floats, reasons: list[str], listed: pd.DataFrame | None
) -> pd.DataFrame:
    """The user's own columns, with the results empty. A mix has a row for each age that is required."""
    variables = question.variables
    stages = [outcome for outcome in question.outcomes if any(map(outcome.reads, question.staged))]
    settings = np.stack([outcome.setting(V) for outcome in stages] or [V], axis=1)
    mix_of_row = np.arange(len(V)).repeat(settings.shape[1])
    table = variables.frame(np.concatenate(settings), {})
    targets = [run.models.schema.target.name for run in question.targets]
    if listed is not None:
        own = listed.iloc[mix_of_row].reset_index(drop=True).drop(columns=targets, errors="ignore")
        staged = [variables.columns[index].name for index in question.staged]
        table = table.assign(**own.drop(columns=staged, errors="ignore").rename(columns=str))
    table = table.reindex(columns=_table_columns(question))
    table = table.assign(**{name: value for name, value in _constants(question) if table[name].isna().all()})
    for column in _naming_columns(question):
        names = _new_names(question, column, len(V))
        table[column] = table[column].astype(object).where(table[column].notna(), names[mix_of_row])
    numbered = [f"Mix {mix + 1}: {reasons[mix]}" for mix in mix_of_row]
    return table.assign(**{_REASON: numbered}).drop_duplicates(ignore_index=True)


def _constants(question: Question) -> Iterator[tuple[str, Any]]:
    """What all rows of the table share, such as the age of their test, holds for the batch too."""
    table = pd.concat([run.data() for run in question.targets])
    for name in _table_columns(question):
        if name in table and table[name].nunique(dropna=False) == 1:
            yield name, table[name].iloc[0]


def _naming_columns(question: Question) -> list[str]:
    """Those of `dataset.group` that only name a mix. A row needs them, but a site is for the user to say."""
    inputs = {column.name for column in question.variables.columns}
    groups = {name for run in question.targets for name in run.spec.dataset.group or ()}
    naming = groups - inputs - {question.variables.schema.site}
    return [name for name in _table_columns(question) if name in naming and plural_of(name) not in PLACES]


def _new_names(question: Question, column: str, count: int) -> Cells:
    """The next numbers where the table numbers its mixes, and otherwise Trial 1, Trial 2 and so on."""
    tables = [run.data() for run in question.targets]
    used = pd.concat([table[column] for table in tables if column in table]).dropna()
    numbers = pd.to_numeric(used, errors="coerce")
    if numbers.notna().all():
        return np.array([int(numbers.max()) + 1 + place for place in range(count)], dtype=object)
    last = pd.to_numeric(used.astype(str).str.extract(r"^Trial (\d+)$")[0]).fillna(0).max()
    return np.array([f"Trial {int(last) + 1 + place}" for place in range(count)], dtype=object)


def _table_columns(question: Question) -> list[str]:
    """Those of the user's table. Results that it holds side by side, by age, are given so too."""
    names = [name for run in (question.base, *question.targets) for name in run.data().columns]
    names += [column.name for column in question.variables.columns if not column.formula]
    left_out = {_REASON, "synthetic", *question.variables.formulas}
    for run in question.targets:
        schema = run.models.schema
        for condition, columns in schema.series.items():
            left_out |= {condition, schema.target.name}
            names += columns.values()
    return [name for name in dict.fromkeys(names) if name not in left_out]
