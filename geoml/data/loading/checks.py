"""What makes a table unfit for its spec. Problems are gathered, so that all are told at once."""

from collections.abc import Iterator

import numpy as np

from geoml.arrays import Mask
from geoml.data.limits import MAX_CATEGORIES, MIN_ROWS
from geoml.data.loading.assembly import PART_SPELLINGS
from geoml.data.parsing.cell_types import is_numeric
from geoml.data.parsing.labels import Labels
from geoml.data.parsing.numbers import Fault, read_numbers, stray_thousands
from geoml.data.prepare.faults import LONGEST_QUOTE, Choices
from geoml.data.prepare.request import Request
from geoml.data.prepare.selection import Selection
from geoml.data.prepare.values import Values
from geoml.errors import UserError

_MOST_PROBLEMS = 50


def stop_if_too_few(request: Request, selection: Selection) -> None:
    if (count := int(selection.rows.sum())) < MIN_ROWS:
        problem = (
            f"{request.sheet.origin} has too few rows: {count} to use, and at least {MIN_ROWS} are needed."
        )
        if selection.left_out:
            problem += f" {selection.summary()}"
        raise UserError(*request.problems, problem)


def stop_if_target_is_text(request: Request, values: Values) -> None:
    faults = values[request.target].faults
    if (
        faults
        and np.isnan(values.numbers(request.target)).all()
        and not is_numeric(values.cells(request.target))
    ):
        row, fault = next(iter(faults.items()))
        place = request.sheet.place(request.rules.places[request.target], [row])
        raise UserError(
            *request.problems,
            f'{place}: the target {request.target} holds text, such as "{fault.text[:LONGEST_QUOTE]}". '
            f"geoml predicts numbers: name a numeric column in {request.reading.option('target')}.",
        )


def thousands_problems(values: Values, used: list[str], rows: Mask, choices: Choices) -> Iterator[str]:
    sheet = values.sheet
    if sheet.notation.stated:
        return
    for name, numbers in values.typed_numbers(used):
        faults = {
            int(row): Fault("two ways", f"{value:.3f}".replace(".", sheet.notation.mark or "."))
            for value in stray_thousands(numbers if rows.all() else numbers[rows])[:_MOST_PROBLEMS]
            for row in np.flatnonzero(rows & (numbers == value))
        }
        yield from values.problems_of(name, faults, choices)


def check_groups(request: Request, values: Values, selection: Selection, used: list[str]) -> None:
    """A row without a group could fall on both sides of a split from its fellows."""
    for name in request.group:
        rule = request.rules.missing.get(name)
        if name in used or not (blank := values.labels(name).blank & selection.rows).any():
            continue
        if rule == "drop":
            selection.leave_out(blank, f"{name} is blank")
        elif name not in request.own_missing and rule != "model":
            place = request.sheet.place(request.rules.places.get(name), np.flatnonzero(blank).tolist())
            request.problems.append(
                f"{place}: {name}, of dataset.group, is blank. Fill it in, or set dataset.missing for this "
                "column: drop leaves these rows out, and zero makes them one group."
            )


def check_columns(request: Request, values: Values, rows: Mask, inputs: list[str]) -> None:
    origin = request.sheet.origin
    y = values.numbers(request.target)[rows]
    if (y == y[0]).all():
        request.problems.append(
            f"{origin}: the target {request.target} is {y[0]:g} in every row, so there is nothing to "
            f"predict. Check {request.reading.option('target')}."
        )
    for name in inputs:
        data = values[name].data
        if isinstance(data, Labels) and (count := len(data.levels(rows))) > MAX_CATEGORIES:
            request.problems.append(
                f"{origin}: {name} has {count:,} categories, and the limit is {MAX_CATEGORIES}. "
                "List the inputs without it under dataset.features."
            )
        elif not request.problems and np.isnan(values.numbers(name)[rows]).all():
            request.refuse("dataset.features", f"{name} is empty in {origin}, so it cannot be an input.")
    for name in request.formulas.keys() & request.sheet.names:
        _check_same_as_derived(request, values, rows, name)


def _check_same_as_derived(request: Request, values: Values, rows: Mask, name: str) -> None:
    """A run's copy of the data holds the derived columns, and derives them again."""
    cells = request.sheet.columns[request.sheet.names.index(name)]
    stated = read_numbers(cells, request.sheet.notation, None).values
    if not np.allclose(stated[rows], values.cells(name)[rows], rtol=1e-9, atol=0, equal_nan=True):
        request.refuse(
            f"dataset.derive.{name}",
            f"{name} is already a column of {request.sheet.origin}. Give dataset.derive.{name} another name.",
        )


def check_parts(request: Request, values: Values, rows: Mask) -> None:
    if request.part is None:
        return
    labels = values.labels(request.part)
    for key, spellings in labels.spellings(rows).items():
        if key not in PART_SPELLINGS:
            wrong = np.flatnonzero((labels.per_row(labels.keys) == key) & rows).tolist()
            place = request.sheet.place(request.rules.places.get(request.part), wrong)
            request.problems.append(
                f'{place}: "{spellings[0]}" in {request.part}, the split.column, is not train, validation '
                "or test. Say which it is with dataset.replace."
            )
            if len(request.problems) > _MOST_PROBLEMS:
                return
