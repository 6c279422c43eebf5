"""The checked rows and columns as a `Table`, with the settings that read its copy back."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from geoml.arrays import Mask
from geoml.columns import Column
from geoml.data.loading.rows import OUTSIDE_WHERE
from geoml.data.parsing.cells import Cells, as_frame, label_key, text_of, tidy
from geoml.data.parsing.labels import Labels
from geoml.data.prepare.request import Request
from geoml.data.prepare.selection import Selection, left_out, tally
from geoml.data.prepare.trends import with_trends
from geoml.data.prepare.values import Values
from geoml.data.roles.codes import group_codes
from geoml.data.roles.columns import NAMES, RUNNING, is_ticked
from geoml.data.roles.groups import question
from geoml.data.roles.inputs import ANOTHER_TARGET, IDLE, name_column
from geoml.data.roles.replicates import IDLE_COUNT, idle_counts
from geoml.data.settings import DatasetSettings
from geoml.data.table import Exclusion, Schema, Table
from geoml.errors import listed
from geoml.formula import to_text
from geoml.formula.tree import Text, walk

PART_SPELLINGS = {
    spelling: part
    for part, spellings in {
        "train": ("train", "training"),
        "validation": ("validation", "validate", "valid", "val"),
        "test": ("test", "testing"),
    }.items()
    for spelling in spellings
}


def assemble(
    request: Request,
    values: Values,
    selection: Selection,
    inputs: list[str],
    unused: dict[str, str],
    roles: dict[str, str | None],
) -> Table:
    rows = selection.rows
    rules = request.rules
    used = {name: describe_column(name, values, rows) for name in rules.closure([*inputs, request.target])}
    used = with_trends(request, values, rows, used, inputs)
    used = {name: replace(column, display=request.labels.get(name)) for name, column in used.items()}
    columns = tuple(used[name] for name in inputs)
    X = values.matrix(columns, rows)
    schema = Schema(
        inputs=columns,
        target=used[request.target],
        sources=tuple(column for name, column in used.items() if name not in (*inputs, request.target)),
        replace={name: rules.replace[name] for name in used if name in rules.replace},
        missing={name: rules.missing[name] for name in used if name in rules.missing},
        question=question(request, columns, X),
        join=tuple(request.settings.join),
        series=request.settings.series,
        site=request.site,
    )
    names = name_column(values, roles, used)
    uses = _other_uses(request, schema)
    reasons = unused | {name: f"no input: {uses[name]}" for name in unused if name in uses}
    # A column that serves in another way, or only names the specimens, is no cause for a notice.
    idle = {name: why for name, why in unused.items() if name not in uses and why not in (NAMES, RUNNING)}
    idle = {name: why for name, why in idle.items() if not why.endswith((ANOTHER_TARGET, IDLE))}
    y = values.numbers(request.target)[rows]
    notices = list(_notices(request, values, selection, idle, schema))
    if not request.user_lists_inputs:
        advice = "If it only numbers the specimens, list the other inputs under dataset.features."
        notices += [f"The input {name} {IDLE_COUNT}. {advice}" for name in idle_counts(columns, X, y)]
    return Table(
        schema=schema,
        X=X,
        y=y,
        frame=_frame(request, values, rows, used),
        copy_settings=_copy_settings(request, values, rows, inputs, used),
        file_rows=selection.sheet.rows[rows],
        name_column=names,
        groups=group_codes(values, request.group, rows) if request.group else None,
        parts=_parts(values.labels(request.part), rows) if request.part else None,
        excluded=tuple(_exclusions(values, selection, reasons, names)),
        notices=tuple(notices),
        by=request.by,
        sites=values.labels(request.site).of_rows(rows) if request.site else None,
    )


def _parts(labels: Labels, rows: Mask) -> tuple[str, ...]:
    return tuple(labels.per_row([PART_SPELLINGS.get(key) for key in labels.keys])[rows])


def _other_uses(request: Request, schema: Schema) -> dict[str | None, str]:
    """What the spec does with columns, other than to predict from them."""
    return {
        **{column.name: "a derived column is computed from it" for column in schema.sources},
        **dict.fromkeys(request.group, "names the groups"),
        request.by: "results are shown by it",
        request.part: "names the parts of the split",
    }


def describe_column(name: str, values: Values, rows: Mask) -> Column:
    read = values[name]
    formula = values.rules.formulas.get(name)
    if values.rules.missing.get(name) == "model":
        rows = rows & ~np.isnan(values.numbers(name))  # a blank is no category
    levels = read.data.levels(rows) if isinstance(read.data, Labels) else None
    return Column(name, read.unit or None, levels, to_text(formula) if formula else None)


def _frame(request: Request, values: Values, rows: Mask, used: dict[str, Column]) -> pd.DataFrame:
    sheet = values.sheet.take(rows)
    places = request.rules.places

    def cells(name: str) -> Cells:
        if name in used or name not in places:
            data = values[name].data
        elif (shown := sheet.shown(places[name])).dtype == object and name == request.by:
            data = values.labels(name)
        else:
            return shown
        if isinstance(data, Labels):
            spellings = data.spellings(rows)
            return data.per_row([spellings.get(key, [""])[0] for key in data.keys])[rows]
        return tidy(data if rows.all() else data[rows])

    names = [name for index, name in enumerate(sheet.names) if not values.sheet.is_void(index)]
    return as_frame({name: cells(name) for name in [*names, *request.formulas]})


def _copy_settings(
    request: Request, values: Values, rows: Mask, inputs: list[str], used: dict[str, Column]
) -> DatasetSettings:
    """Whatever was worked out from the user's file is stated, since fewer rows might suggest otherwise."""
    settings = request.settings
    text = [name for name, column in used.items() if column.levels]
    text += [name for name in request.group if name not in used and values.cells(name).dtype == object]
    shared = {old: new for old, new in settings.replace.items() if not isinstance(new, dict)}
    needed = request.rules.closure([*used, *request.group])
    missing: object = settings.missing
    if request.own_missing:
        missing = {
            name: rule for name, rule in request.rules.missing.items() if name in needed
        } | request.own_missing
    return settings.model_copy(
        update={
            "path": "data.csv",
            "target": request.target,
            "features": tuple(inputs),
            "group": tuple(request.group),
            "site": request.site,
            "by": request.by,
            "trends": request.trends,
            "sheet": None,
            "join": (),
            "series": {},
            "encoding": "utf-8",
            "decimal": "point",
            "header_row": 1,
            "keep_summaries": True,
            "categorical": tuple(text),
            "units": {name: column.unit for name, column in used.items() if column.unit},
            "labels": {name: column.display for name, column in used.items() if column.display},
            "missing": missing,
            "replace": shared | request.own_replace,
            "where": None,
            "exclude": {},
            "derive": {name: to_text(request.formulas[name]) for name in needed if name in request.formulas},
        }
    )


def _exclusions(
    values: Values, selection: Selection, unused: dict[str, str], names: str | None
) -> Iterator[Exclusion]:
    sheet = values.sheet
    places = values.rules.places
    for row in sorted(selection.left_out, key=lambda row: row.number):
        name = ""
        if names and row.position is not None:
            name = text_of(sheet.columns[places[names]][row.position])
        yield Exclusion("row", row.where, name, row.reason)
    for name, reason in unused.items():
        where = sheet.column_place(places[name]) if name in places else "dataset.derive"
        yield Exclusion("column", where, name, reason)


def _notices(
    request: Request, values: Values, selection: Selection, unused: dict[str, str], schema: Schema
) -> Iterator[str]:
    yield from values.sheet.notices
    # What the spec itself leaves out is no news. It is counted in the run's opening, and in excluded.csv.
    if rows := [row.reason for row in selection.left_out if not row.reason.startswith(OUTSIDE_WHERE)]:
        yield f"{left_out(len(rows), 'row')}: {tally(rows)}. Check them in tables/excluded.csv."
    yield from selection.notices
    if unused and not request.user_lists_inputs:
        reasons = listed(f"{name} ({why})" for name, why in unused.items())
        yield f"{left_out(len(unused), 'column')}: {reasons}. To use one, list it under dataset.features."
    for column in schema.inputs:
        spellings = values.labels(column.name).spellings(selection.rows) if column.levels else {}
        if merged := [" = ".join(texts) for texts in spellings.values() if len(texts) > 1]:
            yield (
                f"In {column.name}, spellings of one category were merged: {listed(merged, 4)}. "
                "If they differ, rename them."
            )
    used = [column.name for column in (*schema.inputs, *schema.sources)]
    # Beside ticks a blank means no, so there is nothing to fill in.
    unticked = [name for name in used if not is_ticked(values.cells(name)[selection.rows])]
    yield from values.fill_notices(unticked, selection.rows)
    yield from _unmatched_texts(request, values)


def _unmatched_texts(request: Request, values: Values) -> Iterator[str]:
    """`soil != "Caly"` holds for every row."""
    for formula in filter(None, [request.where, *request.formulas.values()]):
        columns = [values[name].data for name in formula.names]
        known = {key for column in columns if isinstance(column, Labels) for key in column.keys}
        for node in walk(formula.root):
            if isinstance(node, Text) and label_key(text_of(node.text)) not in known:
                yield f'No row holds "{node.text}", which {to_text(formula)} asks about. Check its spelling.'
