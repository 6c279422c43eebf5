"""Leaving rows out: those that the spec names, the spare rows of a form, and mistyped ones."""

import re
from collections.abc import Iterator

import numpy as np

from geoml.arrays import Mask
from geoml.data.parsing.cells import label_key, text_of
from geoml.data.parsing.labels import Labels
from geoml.data.prepare.faults import Choices
from geoml.data.prepare.request import Request
from geoml.data.prepare.selection import Selection
from geoml.data.prepare.values import Values
from geoml.data.readers.sheet import MOST_CELLS_LISTED
from geoml.data.roles.doubtful_rows import called_summaries, possible_summaries
from geoml.data.roles.extremes import extreme_values
from geoml.data.roles.inputs import column_roles, label_columns
from geoml.errors import UserError, listed, nearest
from geoml.wording import as_measured

OUTSIDE_WHERE = "outside dataset.where"


def apply_exclude(request: Request, values: Values, selection: Selection) -> None:
    if not request.settings.exclude:
        return
    columns = [values.labels(name) for name in label_columns(column_roles(values, selection.rows))]
    for name, reason in request.settings.exclude.items():
        rows = _rows_named(name, columns, selection)
        if not rows.any():
            hint = 'A row can also be given by its number, as "row 14".'
            if close := nearest(name, (text for labels in columns for text in labels.texts)):
                hint = f"Did you mean {close}?"
            request.refuse(
                f"dataset.exclude.{name}",
                f"{name}, in dataset.exclude, is no specimen of {request.sheet.origin}. {hint}",
            )
        selection.leave_out(rows, f"in dataset.exclude: {reason}")


def _rows_named(name: str, columns: list[Labels], selection: Selection) -> Mask:
    """As with columns, an exact name wins."""
    text = text_of(name)
    for labels in columns:
        for spellings, wanted in ((labels.texts, text), (labels.keys, label_key(text))):
            if text and wanted in spellings:
                return np.array([spelling == wanted for spelling in spellings])[labels.codes]
    number = re.fullmatch(r"(?:(.+?),? )?row (\d{1,9})", text.casefold())
    rows = np.isin(selection.sheet.rows, [int(number[2])] if number else [])
    places = {row: selection.sheet.place(None, [row]) for row in np.flatnonzero(rows).tolist()}
    if number and number[1]:
        for row, place in places.items():
            rows[row] = place.casefold().endswith(f" {number[1]}, row {number[2]}")
    elif len(set(places.values())) > 1:
        raise UserError(f'{text}, in dataset.exclude, is a row of several sheets. Write "SHEET, {text}".')
    return rows


def apply_where(
    request: Request, values: Values, selection: Selection, untested: Mask, choices: Choices
) -> list[str]:
    """Returns the problems with the cells that the condition reads."""
    if request.where is None:
        return []
    names = request.rules.closure(request.where.names)
    problems = values.fault_problems(names, selection.rows & ~untested, choices)
    holds = np.nan_to_num(values.evaluate(request.where)) != 0
    selection.leave_out(~holds, f"{OUTSIDE_WHERE}: {request.settings.where}")
    return problems


def doubtful_summaries(
    values: Values, selection: Selection, names: list[str], used: list[str], choices: Choices
) -> Iterator[str]:
    """Rows that a column of `names` marks as averages, though their numbers do not prove it."""
    incomplete = np.any([values[column].blank for column in used], axis=0)
    for name in names:
        cells = values.cells(name)
        called = called_summaries(cells)
        possible = possible_summaries(values.sheet, cells)
        selection.leave_out(called & incomplete, "called a summary, and incomplete")
        for row in np.flatnonzero((called | possible) & selection.rows).tolist():
            choices.summaries.append(int(values.sheet.rows[row]))
            place = values.sheet.place(values.rules.places[name], [row])
            doubt = "but its numbers are not the means or sums of the rows above it"
            if possible[row]:
                doubt = "whose numbers may sum up the rows above it, or fit them by chance"
            yield (
                f'{place}: "{text_of(cells[row])}", {doubt}. List the row under '
                "dataset.exclude or, if it is a specimen, set dataset.keep_summaries: true."
            )


def spare_rows(request: Request, values: Values, inputs: list[str]) -> Mask:
    """The spare rows of a form, whose formula makes 0 of blanks."""
    rows = values.numbers(request.target) == 0
    if not rows.any() or len(inputs) < 2 or all(request.rules.missing.get(name) == "zero" for name in inputs):
        return np.zeros_like(rows)
    return np.logical_and.reduce([rows, *(values[name].blank for name in inputs)])


def leave_out_extremes(values: Values, selection: Selection, names: list[str]) -> None:
    """One such cell would stretch the domain, and hide its input's effect from every smooth model."""
    before = selection.rows
    for name, numbers in values.typed_numbers(names):
        extreme = extreme_values(np.where(selection.rows, numbers, np.nan))
        if not extreme.any():
            continue
        rest = numbers[selection.rows & ~extreme]
        usual = f"{as_measured(float(np.nanmin(rest)))} to {as_measured(float(np.nanmax(rest)))}"
        cells = values.sheet.place(values.rules.places[name], np.flatnonzero(extreme).tolist())
        typed = listed(map(as_measured, numbers[extreme]), MOST_CELLS_LISTED)
        selection.leave_out(extreme, f"{name} looks mistyped: the others are {usual}")
        selection.notices.append(
            f"{cells}: {name} is {typed}, and otherwise {usual}. Such a row is left out. "
            "Correct the cell or, if it is right, set dataset.keep_extremes: true."
        )
    # One may hide another, and the run's copy of the rows must show none when it is read again.
    if (selection.rows != before).any():
        leave_out_extremes(values, selection, names)
