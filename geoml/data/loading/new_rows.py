"""Rows to predict or to score, read the way the training table was."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Mask
from geoml.columns import Column
from geoml.data.loading.matching import ColumnMatching
from geoml.data.loading.specimens import as_one_sheet, leading_sheets, select_specimens, without_other_rows
from geoml.data.parsing.cells import Cells, as_frame, label_key, sample, text_of
from geoml.data.parsing.labels import Labels
from geoml.data.parsing.names import Header
from geoml.data.parsing.numbers import notation_of
from geoml.data.prepare.faults import describe_fault, within_a_screen
from geoml.data.prepare.selection import Selection, tally
from geoml.data.prepare.stacking import SHEET_COLUMN
from geoml.data.prepare.values import Values
from geoml.data.readers.files import read_sheets
from geoml.data.readers.sheet import Reading, Sheet
from geoml.data.roles.no_data import code_problems, plain_codes
from geoml.data.roles.other_rows import STRUCK_ROW, other_rows
from geoml.data.roles.unvarying import REPEATED
from geoml.data.table import NewRows, Schema
from geoml.errors import NoResults, UserError, listed

_EMPTY_ROW = "the row is empty"


@dataclass(frozen=True)
class _Rows:
    values: Values
    kept: Mask  # in the frame
    unanswered: dict[int, str]  # why a row that is kept is not used, by its position
    notices: list[str]


def read_new(
    source: Path | str | pd.DataFrame | None,
    schema: Schema,
    *,
    with_target: bool = False,
    sheets: Sequence[str] = (),
    encoding: str | None = None,
) -> NewRows:
    """Columns are matched by name. A data frame's rows keep their index.

    Predictions get pasted beside the user's sheet, so every row stays in the frame, and one that cannot
    be predicted has its reason. Rows to score, `with_target`, are read as the training rows were.
    """
    if source is None:
        return _row_of_a_constant(schema)
    reading = _reading(schema, with_target, sheets, encoding)
    read = [_as_sheet(source)] if isinstance(source, pd.DataFrame) else read_sheets(Path(source), reading)
    reading = replace(reading, wanted=[_leading_column(read, schema)])
    rows = _to_score(read, reading, schema) if with_target else _to_predict(read, reading, schema)
    values = rows.values
    used = rows.kept.copy()
    used[list(rows.unanswered)] = False
    notices = [*values.sheet.notices, *rows.notices]
    if not used.any():
        refusal = NoResults if with_target else UserError
        raise refusal(" ".join([f"{values.sheet.origin} has no rows to use.", *notices]))
    notices += values.fill_notices(_needed(values, schema, with_target), used)
    notices += _absent_notices(values, schema)
    notices += _unit_notices(values, _columns(schema))
    if isinstance(source, pd.DataFrame) and len(source) == len(rows.kept):
        frame = source[rows.kept]
    else:
        frame = _frame(values.sheet.take(rows.kept))
    y = values.numbers(schema.target.name)[used] if with_target else None
    X = values.matrix(schema.inputs, used)
    return NewRows(frame, X, y, tuple(notices), rows.unanswered, _sites(values.sheet, schema, used, sheets))


def _sites(sheet: Sheet, schema: Schema, rows: Mask, sheets: Sequence[str]) -> tuple[str, ...] | None:
    found = sheet.find(schema.site) if schema.site else []
    if len(found) > 1:
        raise UserError(f"{sheet.origin}: {schema.site} fits {len(found)} columns. Keep one of them.")
    if found:
        return Labels.of(sheet.columns[found[0]]).of_rows(rows)
    # Where the sites were stacked sheets, one that is asked for alone has no column to name it.
    return (sheet.name,) * int(rows.sum()) if schema.site == SHEET_COLUMN and len(sheets) == 1 else None


def _absent_notices(values: Values, schema: Schema) -> list[str]:
    """One notice names them all, and one more each that may only be spelt in another way."""
    if not values.rules.absent:
        return []
    matching = ColumnMatching(values.sheet, _columns(schema))
    misspelt = [matching.lacking(name) for name in values.rules.absent if matching.lookalike(name)]
    return [f"The table lacks {listed(values.rules.absent)}, so the other inputs are used alone.", *misspelt]


def read_numbers_of(column: Column, rows: NewRows, schema: Schema) -> Floats:
    """A further column of the rows' frame, or one derived from it. A cell that is no number gives NaN."""
    sheet = _as_sheet(rows.frame)
    matching = ColumnMatching(sheet, {column.name: column} | _columns(schema))
    return Values(sheet, matching.rules([column.name], replace(schema, missing={}))).numbers(column.name)


def _row_of_a_constant(schema: Schema) -> NewRows:
    if schema.inputs:
        names = listed(column.name for column in schema.inputs)
        raise UserError(f"This model needs a table of the rows to predict, with {names}.")
    return NewRows(pd.DataFrame(index=[0]), np.empty((1, 0)), None, ())


def _to_score(sheets: Sequence[Sheet], reading: Reading, schema: Schema) -> _Rows:
    target = schema.target.name
    is_long = any(sheet.find(condition) for sheet in sheets for condition in schema.series)
    series = {} if is_long else schema.series
    selection = Selection(sheets[0])
    if series or sheets[0].lettered:  # a data frame has no notes or averages
        selection = select_specimens(
            sheets, reading, join=schema.join, series=series, target=target, summaries=True
        )
    values = _values(selection.sheet, schema, with_target=True)
    needed = _needed(values, schema, with_target=True)
    selection.leave_out(values.lacking(target), f"no value of {target}")
    for name, blank in values.to_drop(needed).items():
        selection.leave_out(blank, f"{name} is blank")
    _refuse_faults(values, needed, selection.rows)
    if schema.counts_once:
        selection.leave_out(_repeats(values, schema, selection.rows), REPEATED)
    notices = [selection.summary()] if selection.left_out else []
    return _Rows(values, selection.rows, {}, notices)


def _repeats(values: Values, schema: Schema, rows: Mask) -> Mask:
    results = pd.DataFrame(values.matrix([*schema.inputs, schema.target], rows))
    repeats = np.zeros_like(rows)
    repeats[rows] = results.assign(site=_sites(values.sheet, schema, rows, sheets=())).duplicated()
    return repeats


def _to_predict(sheets: Sequence[Sheet], reading: Reading, schema: Schema) -> _Rows:
    sheet, no_specimens = _with_every_row(sheets, reading, schema.join)
    values = _values(sheet, schema, with_target=False)
    needed = _needed(values, schema, with_target=False)
    unanswered = _unreadable_rows(values, needed)
    # A category alone looks like a note, but may be all that the model needs.
    for row, reason in no_specimens.items():
        if row in unanswered or reason in (STRUCK_ROW, _EMPTY_ROW) or _gives_nothing(values, row):
            unanswered[row] = reason
    every_row = np.ones(len(sheet.rows), bool)
    if len(unanswered) == len(every_row):
        empty = [row for row, reason in no_specimens.items() if reason == _EMPTY_ROW]
        _refuse_faults(values, needed, ~np.isin(np.arange(len(every_row)), empty))
    notices = []
    if unanswered:
        notices.append(f"No prediction for {len(unanswered):,} of the rows: {tally(unanswered.values(), 4)}.")
    return _Rows(values, every_row, dict(sorted(unanswered.items())), notices)


def _with_every_row(
    sheets: Sequence[Sheet], reading: Reading, join: Sequence[str]
) -> tuple[Sheet, dict[int, str]]:
    """The sheets as one, and why each of its rows that is no specimen is none.

    Those that give the rows keep their notes and gaps, since the answer goes beside them.
    """
    if not sheets[0].lettered:  # a data frame has no notes
        return sheets[0], {}
    leading = leading_sheets(sheets, reading)
    parts: list[Sheet] = []
    no_specimens: dict[int, str] = {}
    for sheet in leading:
        empty, reasons = other_rows(sheet, reading, summaries=False)
        length = len(np.trim_zeros(~empty, "b"))  # a sheet's last blank lines are no rows
        reasons |= dict.fromkeys(np.flatnonzero(empty[:length]).tolist(), _EMPTY_ROW)
        start = sum(len(part.rows) for part in parts)
        no_specimens |= {start + row: reason for row, reason in reasons.items()}
        parts.append(sheet.take(np.arange(len(empty)) < length))
    parts += [
        without_other_rows(sheet, reading, summaries=False)[0] for sheet in sheets if sheet not in leading
    ]
    return as_one_sheet(parts, reading, join), no_specimens


def _unreadable_rows(values: Values, names: list[str]) -> dict[int, str]:
    """Each with the fault of its first column that has one."""
    blanks = values.to_drop(names) | values.unsettled_blanks(names, np.ones(len(values.sheet.rows), bool))
    reasons: dict[int, str] = {}
    for name in reversed(names):
        if name in blanks:
            reasons |= dict.fromkeys(np.flatnonzero(blanks[name]).tolist(), values.describe_blank(name))
        for row, fault in {**plain_codes(values, name), **values[name].faults}.items():
            reasons[row] = describe_fault(fault, name, values[name].unit).removesuffix(".")
    return reasons


def _gives_nothing(values: Values, row: int) -> bool:
    """Whether the row has none of the inputs, so that all would be filled in."""
    return all(values[name].blank[row] for name in values.rules.places)


def _refuse_faults(values: Values, names: list[str], rows: Mask) -> None:
    problems = [
        *values.fault_problems(names, rows, None),
        *code_problems(values, names, rows, None),
        *values.blank_problems(names, rows, None),
    ]
    if problems:
        raise UserError(*within_a_screen(problems))


def _columns(schema: Schema) -> dict[str, Column]:
    return {column.name: column for column in (*schema.inputs, *schema.sources, schema.target)}


def _asked(schema: Schema, with_target: bool) -> list[str]:
    inputs = [column.name for column in schema.inputs]
    return [*inputs, schema.target.name] if with_target else inputs


def _values(sheet: Sheet, schema: Schema, with_target: bool) -> Values:
    return Values(sheet, ColumnMatching(sheet, _columns(schema)).rules(_asked(schema, with_target), schema))


def _needed(values: Values, schema: Schema, with_target: bool) -> list[str]:
    return values.rules.closure(_asked(schema, with_target))


def _wide_columns(schema: Schema) -> list[str]:
    return [name for columns in schema.series.values() for name in columns.values()]


def _leading_column(sheets: Sequence[Sheet], schema: Schema) -> str:
    """Its sheets give the rows, and any others are joined to them: the target's, or else the first."""
    for name in (schema.target.name, *_wide_columns(schema)):
        if any(sheet.find(name, any_unit=True) for sheet in sheets):
            return name
    own = [name for name in _columns(schema) if sheets[0].find(name, any_unit=True)]
    return min(own, key=lambda name: sum(bool(sheet.find(name)) for sheet in sheets), default="")


def _reading(schema: Schema, with_target: bool, sheets: Sequence[str], encoding: str | None) -> Reading:
    columns = [*schema.inputs, *schema.sources]
    wide = []
    if with_target:
        columns.append(schema.target)
        wide = _wide_columns(schema)
    return Reading(
        [column.name for column in columns if not column.formula] + wide,
        sheets=sheets,
        encoding=encoding,
        text=[column.name for column in columns if column.levels] + ([schema.site] if schema.site else []),
        replaced={label_key(text_of(old)) for meanings in schema.replace.values() for old in meanings},
        predicting=True,
        from_spec=False,
    )


def _as_sheet(frame: pd.DataFrame) -> Sheet:
    def cells(column: "pd.Series[float]") -> Cells:
        numeric = column.dtype.kind in "fiu"
        return column.to_numpy(float if numeric else object, na_value=np.nan)

    columns = [cells(column) for _, column in frame.items()]
    notation = notation_of((sample(cells) for cells in columns if cells.dtype == object), usual=".")
    rows = frame.index.to_numpy() if frame.index.dtype.kind in "iu" else np.arange(len(frame))
    headers = [Header(text_of(name)) for name in frame.columns]
    return Sheet("The data frame", headers, columns, rows, notation, lettered=False)


def _frame(sheet: Sheet) -> pd.DataFrame:
    shown = {name: sheet.shown(index) for index, name in enumerate(sheet.names) if not sheet.is_void(index)}
    return as_frame(shown)


def _unit_notices(values: Values, columns: dict[str, Column]) -> Iterator[str]:
    for name, place in values.rules.places.items():
        if not columns[name].unit and (unit := values.sheet.headers[place].unit or values[name].unit):
            yield f"{name} is given in {unit}. Training stated no unit: check that they agree."
