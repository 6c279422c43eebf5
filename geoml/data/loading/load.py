"""A spec's `dataset` to the table that the study uses."""

import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import numpy as np

from geoml.arrays import Mask
from geoml.data.limits import MAX_CATEGORIES, MIN_ROWS
from geoml.data.loading.assembly import PARTS, assemble, describe_column
from geoml.data.parsing.cell_types import is_numeric
from geoml.data.parsing.cells import label_key, text_of
from geoml.data.parsing.labels import Labels
from geoml.data.parsing.numbers import Fault, read_numbers, stray_thousands
from geoml.data.prepare.faults import Choices, Undecided, fault_messages
from geoml.data.prepare.request import Request, reading_for
from geoml.data.prepare.selection import Selection
from geoml.data.prepare.values import Values
from geoml.data.readers.files import read_sheet
from geoml.data.readers.sheet import MOST_CELLS_LISTED
from geoml.data.roles.extremes import extreme_values
from geoml.data.roles.groups import find_groups
from geoml.data.roles.inputs import InputChoice, choose_inputs, column_roles, label_columns
from geoml.data.roles.other_rows import other_rows
from geoml.data.settings import DatasetSettings
from geoml.data.table import Table
from geoml.errors import UserError, listed, nearest
from geoml.wording import as_measured


def load_table(
    settings: DatasetSettings,
    *,
    part_column: str | None = None,
    named: Collection[str] = (),
    locate: Callable[[str], str] = lambda key: "",
) -> Table:
    """Read the table, or raise one UserError with all that is wrong with it.

    `named` are the names in the models' formulas, and `locate` tells where a setting stands in the spec.
    """
    sheet = read_sheet(Path(settings.path), reading_for(settings), locate("dataset.path"))
    selection = Selection(sheet, *other_rows(sheet, summaries=not settings.keep_summaries))
    request = Request(settings, selection.sheet, part_column, locate)
    values = Values(selection.sheet, request.rules)
    _stop_if_too_few(request, selection)
    request.check_formulas(values)
    _stop_if_target_is_text(request, values)

    choices = Choices()
    _exclude(request, values, selection)
    untested = values.lacking(request.target)
    request.problems += _where(request, values, selection, untested, choices)
    selection.leave_out(untested, f"no value of {request.target}")
    _stop_if_too_few(request, selection)

    roles = column_roles(values, selection.rows)
    choice = choose_inputs(request, values, roles, selection.rows, named)
    inputs = choice.inputs
    values.forget(choice.left_out)
    used = request.rules.closure([*inputs, request.target])
    for name, blank in values.to_drop(used).items():
        selection.leave_out(blank, f"{name} is blank")
    selection.leave_out(_unfilled(request, values, inputs), f"no inputs, and 0 for {request.target}")
    _check_groups(request, values, selection, used)
    request.problems += values.fault_problems(used, selection.rows, choices)
    request.problems += _thousands_problems(values, used, selection.rows, choices)
    request.problems += values.blank_problems(used, selection.rows, choices)
    _stop_if_too_few(request, selection)
    _check_columns(request, values, selection.rows, inputs, choice.left_out)
    _check_parts(request, values, selection.rows)
    if request.problems:
        error = Undecided(*dict.fromkeys(request.problems))
        error.choices = choices
        raise error
    if not settings.keep_extremes:
        _leave_out_extremes(values, selection, [name for name in used if name not in request.outcomes])
    if settings.group is None:
        _settle_groups(request, values, selection.rows, choice)
    return assemble(request, values, selection, inputs, choice.left_out, roles)


def _leave_out_extremes(values: Values, selection: Selection, names: list[str]) -> None:
    """One such cell would stretch the domain, and hide its input's effect from every smooth model."""
    before = selection.rows
    for name in names:
        numbers, place = values[name].data, values.rules.places.get(name)
        if place is None or isinstance(numbers, Labels):
            continue
        extreme = extreme_values(np.where(selection.rows, numbers, np.nan))
        if not extreme.any():
            continue
        rest = numbers[selection.rows & ~extreme]
        usual = f"{as_measured(float(np.nanmin(rest)))} to {as_measured(float(np.nanmax(rest)))}"
        rows = np.flatnonzero(extreme).tolist()
        selection.leave_out(extreme, f"{name} looks mistyped: the others are {usual}")
        selection.notices.append(
            f"{values.sheet.place(place, rows, most=8)}: {name} is "
            f"{listed(map(as_measured, numbers[extreme]), 8)}, and otherwise {usual}. Such a row is left "
            "out. Correct the cell or, if it is right, set dataset.keep_extremes: true."
        )
    # One may hide another, and the run's copy of the rows must show none when it is read again.
    if (selection.rows != before).any():
        _leave_out_extremes(values, selection, names)


def _settle_groups(request: Request, values: Values, rows: Mask, choice: InputChoice) -> None:
    inputs = [describe_column(name, values, rows) for name in choice.inputs]
    grouping = find_groups(request, values, rows, inputs, choice.sources)
    request.group_by(grouping.columns, grouping.formula)
    for name in set(grouping.columns) & set(choice.sources):
        if values.labels(name).blank[rows].any():
            request.own_missing[name] = "zero"  # rows of no known source may well share one


def _stop_if_too_few(request: Request, selection: Selection) -> None:
    if (count := int(selection.rows.sum())) < MIN_ROWS:
        why = f" {selection.summary()}" if selection.reasons else ""
        problem = (
            f"{request.sheet.origin} has too few rows: {count} to use, and at least {MIN_ROWS} are needed."
        )
        raise UserError(*request.problems, problem + why)


def _stop_if_target_is_text(request: Request, values: Values) -> None:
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
            f'{place}: the target {request.target} holds text, such as "{fault.text[:80]}". '
            "geoml predicts numbers: name a numeric column in dataset.target.",
        )


def _exclude(request: Request, values: Values, selection: Selection) -> None:
    if not request.settings.exclude:
        return
    columns = [values.labels(name) for name in label_columns(column_roles(values, selection.rows))]
    for name, reason in request.settings.exclude.items():
        rows = _rows_named(name, columns, selection)
        if not rows.any():
            close = nearest(name, (text for labels in columns for text in labels.texts))
            hint = (
                f"Did you mean {close}?" if close else 'A row can also be given by its number, as "row 14".'
            )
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
    number = re.fullmatch(r"row (\d{1,9})", text.casefold())
    return selection.sheet.rows == (int(number[1]) if number else 0)


def _where(
    request: Request, values: Values, selection: Selection, untested: Mask, choices: Choices
) -> list[str]:
    if request.where is None:
        return []
    names = request.rules.closure(request.where.names)
    problems = values.fault_problems(names, selection.rows & ~untested, choices)
    holds = np.nan_to_num(values.evaluate(request.where)) != 0
    selection.leave_out(~holds, f"outside dataset.where: {request.settings.where}")
    return problems


def _unfilled(request: Request, values: Values, inputs: list[str]) -> Mask:
    """The spare rows of a form, whose formula makes 0 of blanks."""
    rows = values.numbers(request.target) == 0
    if not rows.any() or len(inputs) < 2 or all(request.rules.missing.get(name) == "zero" for name in inputs):
        return np.zeros_like(rows)
    return np.logical_and.reduce([rows, *(values[name].blank for name in inputs)])


def _thousands_problems(values: Values, used: list[str], rows: Mask, choices: Choices) -> Iterator[str]:
    sheet = values.sheet
    for name in () if sheet.notation.stated else used:
        numbers = values[name].data
        if isinstance(numbers, Labels) or name not in values.rules.places:
            continue
        faults = {
            int(row): Fault("two ways", f"{value:.3f}".replace(".", sheet.notation.mark or "."))
            for value in stray_thousands(numbers if rows.all() else numbers[rows])[:MOST_CELLS_LISTED]
            for row in np.flatnonzero(rows & (numbers == value))
        }
        if faults:
            choices.faults.setdefault(name, []).extend(dict.fromkeys(faults.values()))
            yield from fault_messages(sheet, values.rules.places[name], faults, None, in_spec=True)


def _check_groups(request: Request, values: Values, selection: Selection, used: list[str]) -> None:
    """A row without a group could fall on both sides of a split from its fellows."""
    for name in request.group:
        rule = request.rules.missing.get(name)
        if name in used or not (blank := values.labels(name).blank & selection.rows).any():
            continue
        if rule == "drop":
            selection.leave_out(blank, f"{name} is blank")
        elif name not in request.own_missing:
            place = request.sheet.place(request.rules.places.get(name), np.flatnonzero(blank).tolist())
            request.problems.append(
                f"{place}: {name}, of dataset.group, is blank. Fill it in, or set dataset.missing for this "
                "column: drop leaves these rows out, and zero makes them one group."
            )


def _check_columns(
    request: Request, values: Values, rows: Mask, inputs: list[str], left_out: dict[str, str]
) -> None:
    origin = request.sheet.origin
    y = values.numbers(request.target)[rows]
    if (y == y[0]).all():
        request.problems.append(
            f"{origin}: the target {request.target} is {y[0]:g} in every row, so there is nothing to "
            "predict. Check dataset.target."
        )
    if not inputs and not request.problems:
        why = listed(f"{name} ({reason})" for name, reason in left_out.items())
        request.problems.append(
            f"{origin} has no input besides the target. "
            + (
                f"Left out: {why}. Name the inputs with dataset.features."
                if why
                else "Add a column to predict from."
            )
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


def _check_parts(request: Request, values: Values, rows: Mask) -> None:
    if request.part is None:
        return
    labels = values.labels(request.part)
    for key, spellings in labels.spellings(rows).items():
        if key not in PARTS:
            wrong = np.flatnonzero((labels.per_row(labels.keys) == key) & rows).tolist()
            place = request.sheet.place(request.rules.places.get(request.part), wrong, most=8)
            request.problems.append(
                f'{place}: "{spellings[0]}" in {request.part}, the split.column, is not train, validation '
                "or test. Say which it is with dataset.replace."
            )
            if len(request.problems) > 50:
                return
