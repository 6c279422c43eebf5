"""A spec's `dataset` to the table that the study uses."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from geoml.arrays import Mask
from geoml.data.loading.assembly import assemble, describe_column
from geoml.data.loading.checks import (
    check_columns,
    check_groups,
    check_parts,
    stop_if_target_is_text,
    stop_if_too_few,
    thousands_problems,
)
from geoml.data.loading.rows import (
    apply_exclude,
    apply_where,
    doubtful_summaries,
    leave_out_extremes,
    spare_rows,
)
from geoml.data.loading.specimens import select_specimens
from geoml.data.prepare.faults import Choices, Undecided, within_a_screen
from geoml.data.prepare.request import Request, reading_for
from geoml.data.prepare.selection import Selection
from geoml.data.prepare.values import Values
from geoml.data.readers.files import read_sheets
from geoml.data.roles.columns import RUNNING, is_ticked
from geoml.data.roles.groups import find_groups
from geoml.data.roles.inputs import InputChoice, choose_inputs, column_roles, label_columns
from geoml.data.roles.no_data import code_problems
from geoml.data.settings import DatasetSettings
from geoml.data.table import Table


def load_table(
    settings: DatasetSettings,
    *,
    part_column: str | None = None,
    named: Collection[str] = (),
    locate: Callable[[str], str] = lambda key: "",
    from_spec: bool = True,
    barred: Mapping[str, str] | None = None,
) -> Table:
    """Read the table, or raise one UserError with all that is wrong with it.

    `named` are the names in the models' formulas, and `locate` tells where a setting stands in the spec.
    Without `from_spec`, messages name the command line's options. `barred` is as in `table_of`.
    """
    reading = reading_for(settings, from_spec)
    selection = select_specimens(
        read_sheets(Path(settings.path), reading, locate("dataset.path")),
        reading,
        join=settings.join,
        series=settings.series,
        target=settings.target,
        summaries=not settings.keep_summaries,
    )
    request = Request(settings, selection.sheet, reading, part_column, locate)
    return table_of(request, selection, named, barred or {})


def tested_rows(request: Request, selection: Selection, choices: Choices) -> Values:
    """Narrows the selection to the rows that the spec allows and that have a result."""
    values = Values(selection.sheet, request.rules)
    stop_if_too_few(request, selection)
    request.check_formulas(values)
    stop_if_target_is_text(request, values)
    apply_exclude(request, values, selection)
    untested = values.lacking(request.target)
    request.problems += apply_where(request, values, selection, untested, choices)
    selection.leave_out(untested, f"no value of {request.target}")
    stop_if_too_few(request, selection)
    return values


def table_of(
    request: Request, selection: Selection, named: Collection[str], barred: Mapping[str, str]
) -> Table:
    """The columns in `barred` are no inputs, for the reasons given, unless the spec asks for them."""
    settings = request.settings
    choices = Choices()
    values = tested_rows(request, selection, choices)
    roles = column_roles(values, selection.rows)
    roles |= {name: why for name, why in barred.items() if name in roles and roles[name] in (None, RUNNING)}
    choice = choose_inputs(request, values, roles, selection.rows, named)
    inputs = choice.inputs
    choices.columns = choice.doubts
    for doubt in choices.for_columns():
        request.problems.append(f"{request.sheet.origin}, {doubt}. List the inputs under dataset.features.")
    values.forget(choice.left_out)
    _settle_ticks(request, values, selection.rows, inputs)
    used = request.rules.closure([*inputs, request.target])
    for name, blank in values.to_drop(used).items():
        selection.leave_out(blank, f"{name} is blank")
    selection.leave_out(spare_rows(request, values, inputs), f"no inputs, and 0 for {request.target}")
    if not settings.keep_summaries:
        request.problems += doubtful_summaries(values, selection, label_columns(roles), used, choices)
    check_groups(request, values, selection, used)
    request.problems += values.fault_problems(used, selection.rows, choices)
    request.problems += thousands_problems(values, used, selection.rows, choices)
    request.problems += code_problems(values, used, selection.rows, choices)
    request.problems += values.blank_problems(used, selection.rows, choices)
    stop_if_too_few(request, selection)
    check_columns(request, values, selection.rows, inputs)
    check_parts(request, values, selection.rows)
    if request.problems:
        error = Undecided(*within_a_screen(request.problems))
        error.choices = choices
        raise error
    if not settings.keep_extremes:
        leave_out_extremes(values, selection, [name for name in used if name not in request.outcomes])
    if settings.group is None and not request.site:
        _settle_groups(request, values, selection.rows, choice)
    return assemble(request, values, selection, inputs, choice.left_out, roles)


def _settle_ticks(request: Request, values: Values, rows: Mask, inputs: list[str]) -> None:
    """Beside ticks a blank means no, unless the spec has a rule for that very column."""
    for name in inputs:
        if name not in request.own_missing and is_ticked(values.cells(name)[rows]):
            request.count_blanks_as_none(name)
            values.forget([name])


def _settle_groups(request: Request, values: Values, rows: Mask, choice: InputChoice) -> None:
    inputs = [describe_column(name, values, rows) for name in choice.inputs]
    grouping = find_groups(request, values, rows, inputs, choice.sources)
    request.group_by(grouping.columns, grouping.formula)
    for name in set(grouping.columns) & set(choice.sources):
        if values.labels(name).blank[rows].any():
            request.count_blanks_as_none(name)  # rows of no known source may well share one
