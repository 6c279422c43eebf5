"""Rows to predict or to score, read the way the training table was."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from geoml.columns import Column
from geoml.data.parsing.cells import Cells, as_frame, label_key, sample, text_of
from geoml.data.parsing.names import Header, matches
from geoml.data.parsing.numbers import notation_of
from geoml.data.parsing.units import same_unit
from geoml.data.prepare.selection import Selection, tally
from geoml.data.prepare.values import Rules, Values, closure
from geoml.data.readers.files import read_sheet
from geoml.data.readers.sheet import Reading, Sheet, column_letter
from geoml.data.roles.other_rows import NOTE, other_rows
from geoml.data.table import NewRows, Schema
from geoml.errors import UserError, listed, nearest
from geoml.formula import Formula, parse

_NAME_ALONE = re.compile(rf'{NOTE}: "\S+(?: \S*\d\S*)?"')  # BH2-4 or Sample 7


def read_new(
    source: Path | str | pd.DataFrame,
    schema: Schema,
    *,
    with_target: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> NewRows:
    """Columns are matched by name. A data frame's rows keep their index.

    Predictions get pasted beside the user's sheet, so a row that `missing: drop` leaves out of `X`
    stays in the frame, unless the rows are to be scored.
    """
    columns = {column.name: column for column in (*schema.inputs, *schema.sources, schema.target)}
    asked = [column.name for column in schema.inputs] + [schema.target.name] * with_target
    if isinstance(source, pd.DataFrame):
        selection = Selection(_as_sheet(source), np.zeros(len(source), bool), {})
    else:
        table = read_sheet(Path(source), _reading(schema, with_target, sheet, encoding))
        levels = [level for column in columns.values() for level in column.levels or ()]
        selection = _specimens(table, levels, not with_target and "drop" in schema.missing.values())
    values = Values(selection.sheet, _Matching(selection.sheet, columns).rules(asked, schema))

    used = values.rules.closure(asked)
    blanks = {f"{name} is blank": blank for name, blank in values.to_drop(used).items()}
    if with_target:
        selection.leave_out(values.lacking(schema.target.name), f"no value of {schema.target.name}")
        for reason, blank in blanks.items():
            selection.leave_out(blank, reason)
    shown = selection.rows
    unanswered: dict[int, str] = {}
    for reason, blank in blanks.items():
        unanswered = dict.fromkeys(np.flatnonzero(blank[shown]).tolist(), reason) | unanswered
    rows = np.logical_and.reduce([shown, *(~blank for blank in blanks.values())])
    notices = [*values.sheet.notices, *([selection.summary()] if selection.reasons else [])]
    if problems := values.fault_problems(used, rows, None) + values.blank_problems(used, rows, None):
        raise UserError(*problems)
    if not shown.any():
        raise UserError(" ".join([f"{values.sheet.origin} has no rows to use.", *notices]))
    if unanswered:
        notices.append(f"No prediction for {len(unanswered):,} of the rows: {tally(unanswered.values())}.")
    return NewRows(
        source[shown] if isinstance(source, pd.DataFrame) else _frame(values.sheet.take(shown)),
        values.matrix(schema.inputs, rows),
        values.numbers(schema.target.name)[rows] if with_target else None,
        (*notices, *values.fill_notices(used, rows), *_unit_notices(values, columns)),
        unanswered,
    )


def _specimens(sheet: Sheet, levels: list[str], keep_gaps: bool) -> Selection:
    """With `keep_gaps`, a name alone is a specimen with blanks, and so is a gap in a single column."""
    blank, reasons = other_rows(sheet, levels=levels)
    if keep_gaps and len(sheet.columns) == 1 and not blank.all():
        first, last = np.flatnonzero(~blank)[[0, -1]]
        blank[first:last] = False
    if keep_gaps:
        reasons = {row: why for row, why in reasons.items() if not _NAME_ALONE.fullmatch(why)}
    return Selection(sheet, blank, reasons)


def _reading(schema: Schema, with_target: bool, sheet: str | None, encoding: str | None) -> Reading:
    columns = [*schema.inputs, *schema.sources] + [schema.target] * with_target
    return Reading(
        [column.name for column in columns if not column.formula],
        sheet,
        encoding,
        text=[column.name for column in columns if column.levels],
        replaced={label_key(text_of(old)) for meanings in schema.replace.values() for old in meanings},
        predicting=True,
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


class _Matching:
    """Finds the training table's columns in a sheet."""

    def __init__(self, sheet: Sheet, columns: dict[str, Column]) -> None:
        self.sheet, self.columns = sheet, columns
        self.formulas = {name: parse(c.formula, comparisons=True) for name, c in columns.items() if c.formula}
        fits = {name: sheet.find(name, any_unit=True) for name in columns}
        # A table with qt alone has no Qt, if the training table had both.
        self.fits = {
            name: [index for index in found if self._claimant(index, fits) == name]
            for name, found in fits.items()
        }

    def _claimant(self, index: int, fits: dict[str, list[int]]) -> str:
        rivals = [name for name, found in fits.items() if index in found]
        if len(rivals) == 1:
            return rivals[0]
        best = matches(self.sheet.names[index], [Header(name) for name in rivals], any_unit=True)
        return rivals[best[0]] if len(best) == 1 else ""

    def rules(self, asked: list[str], schema: Schema) -> Rules:
        """A derived column is computed, unless the table gives it and lacks what it is computed from."""
        formulas: dict[str, Formula] = {}
        available = {name for name, found in self.fits.items() if found}
        for name in closure(asked, self.formulas):
            if name in self.formulas and (
                name not in available or available >= set(self.formulas[name].names)
            ):
                formulas[name] = self.formulas[name]
                if available >= set(formulas[name].names):
                    available.add(name)
        stated = [name for name in closure(asked, formulas) if name not in formulas]
        if problems := [problem for name in stated if (problem := self._problem(name))]:
            raise UserError(*problems)
        return Rules(
            {name: self.fits[name][0] for name in stated},
            formulas,
            schema.replace,
            schema.missing,
            {name: column.unit for name, column in self.columns.items() if column.unit},
            {name: column.levels is not None for name, column in self.columns.items()},
        )

    def _problem(self, name: str) -> str | None:
        origin, found, column = self.sheet.origin, self.fits[name], self.columns[name]
        if not found:
            taken = {index for indices in self.fits.values() for index in indices}
            close = nearest(
                name, (other for index, other in enumerate(self.sheet.names) if index not in taken)
            )
            return f"{origin} has no column {column.label}." + (
                f" Is it {close}? Then rename that." if close else ""
            )
        if len(found) > 1:
            return f"{origin}: {name} fits the columns {listed(map(column_letter, found))}. Keep one of them."
        header = self.sheet.headers[found[0]]
        renamed = header.loose_name != Header(name).loose_name and header.name not in name
        stated = header.unit or (header.qualifier if renamed else None)
        differs = stated and not same_unit(stated, column.unit or "") and (renamed or header.unit_below)
        if column.unit and (differs or (header.dimensionless and (renamed or header.unit_below == ""))):
            has = "has no unit" if header.dimensionless else f"is in {stated}"
            return (
                f"{origin}: {header.name} {has}, but the training table had it in {column.unit}. "
                "Units are never converted: convert the values, and state the unit."
            )
        return None
