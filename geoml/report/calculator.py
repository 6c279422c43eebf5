"""The workbook's sheet of live equations: inputs on the left, and a formula for each equation."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_rowcol_to_cell

from geoml.columns import Column
from geoml.formula import Formula, parse, to_excel, to_text
from geoml.formula.tree import Apply, Node, Number
from geoml.predictors.blend import Blend
from geoml.report.equations import ReportEquation
from geoml.report.palette import RULE
from geoml.report.report_data import ReportData
from geoml.report.sheets import NOTE, TITLE, Worksheet, number_format
from geoml.wording import decimals

_EXAMPLES = 5
_LINES = 20
_MOST_EQUATIONS = 40
_LONGEST_FORMULA = 8192  # Excel's limit
_BORDER = {"border": 1, "border_color": RULE, "align": "center"}


def write_calculator(sheet: Worksheet, f: ReportData, equations: list[ReportEquation]) -> None:
    results = dict(_results(f, equations[:_MOST_EQUATIONS]))
    columns = _columns(f, [name for formula in results.values() for name in formula.names])
    derived = {each.name: parse(each.formula, comparisons=True) for each in columns if each.formula}
    examples = _examples(f, columns)
    sheet.say(f"Calculate {f.target.label}", **TITLE)
    sheet.say(f"{equations[0].model}: {f.target.name} = {to_text(equations[0].rounded)}")
    sheet.say("Type inputs into the yellow cells. For more rows, copy the last one down.", **NOTE)
    sheet.say("The first rows hold training specimens as examples.", **NOTE)
    labels = [*(each.label for each in columns), *results, "Inside the training ranges"]
    sheet.header(labels, ["center"] * len(labels))
    sheet.cells.freeze_panes(sheet.line, 0)
    lists = {
        column.name: _offer(sheet, place, len(labels) + 1 + place, sorted(set(f.cells(column)[f.train])))
        for place, column in enumerate(columns)
        if column.levels and column in f.inputs and not column.formula
    }
    digits = number_format(decimals(float(np.abs(f.y).mean())))
    for line in range(_LINES):
        example = examples[line] if line < len(examples) else None
        row = _Row(sheet, columns, example)
        for place, column in enumerate(columns):
            if column.name in derived:
                row.calculate(place, derived[column.name])
            else:
                row.ask(place, column)
        for place, formula in enumerate(results.values(), len(columns)):
            row.calculate(place, formula, num_format=digits, bold=place == len(columns))
        row.check_ranges(len(labels) - 1, f, lists)
        sheet.line += 1


def _results(f: ReportData, equations: list[ReportEquation]) -> Iterator[tuple[str, Formula]]:
    """By heading. An ensemble of equations is an equation too."""
    winners = {each.model: each.exact.root for each in equations if each.winner}
    blend, weights = f.saved.predictors[f.selected], f.records("weights")
    members = [row for row in weights if row["weight"]]
    if members and isinstance(blend, Blend) and all(row["model"] in winners for row in members):
        total: Node = Number(blend.intercept)
        for row in members:
            total = Apply("+", (total, Apply("*", (Number(row["weight"]), winners[row["model"]]))))
        yield (
            f"{f.selected} (selected)",
            Formula(Apply("max", (Number(0), total)) if blend.nonnegative else total),
        )
    for number, each in enumerate(equations, 1):
        chosen = " (selected)" * (each.model == f.selected)
        yield each.model + (chosen if each.winner else f", {each.form} (equation {number})"), each.exact


def _columns(f: ReportData, names: list[str]) -> list[Column]:
    """Those named, and those that they are derived from."""
    known = {column.name: column for column in (*f.saved.schema.sources, *f.inputs)}
    needed: set[str] = set()
    while names:
        if (name := names.pop()) not in needed:
            needed.add(name)
            names += parse(text, comparisons=True).names if (text := known[name].formula) else ()
    return sorted(
        (each for each in known.values() if each.name in needed), key=lambda each: bool(each.formula)
    )


def _examples(f: ReportData, columns: list[Column]) -> list[dict[Any, Any]]:
    def cells(column: Column) -> Any:
        if column in f.inputs:
            return f.cells(column)
        own = f.data[column.name]
        return own.astype(str) if column.levels else pd.to_numeric(own, errors="coerce")

    frame = pd.DataFrame({column.name: cells(column) for column in columns}, index=f.data.index)
    return frame.iloc[f.train].dropna().head(_EXAMPLES).to_dict("records")


def _offer(sheet: Worksheet, place: int, aside: int, levels: list[str]) -> str:
    """A drop-down list of a category's levels. Returns their cells, which are in a hidden column."""
    for line, level in enumerate(levels):
        sheet.put(line, aside, level)
    sheet.cells.set_column(aside, aside, None, None, {"hidden": True})
    source = ":".join(xl_rowcol_to_cell(line, aside, True, True) for line in (0, len(levels) - 1))
    rule = {"validate": "list", "source": source}
    sheet.cells.data_validation(sheet.line, place, sheet.line + _LINES - 1, place, rule)
    return source


class _Row:
    """One specimen's cells. Formulas carry their values, for viewers that do not calculate."""

    def __init__(self, sheet: Worksheet, columns: list[Column], example: Mapping[str, Any] | None) -> None:
        self._sheet, self._columns, self._example = sheet, columns, example
        self._cells = {each.name: xl_rowcol_to_cell(sheet.line, at) for at, each in enumerate(columns)}

    def ask(self, place: int, column: Column) -> None:
        sheet, value = self._sheet, self._example[column.name] if self._example else None
        look = _BORDER | {"bg_color": "#FFF6CC", "num_format": "@" if column.levels else "General"}
        if isinstance(value, str):
            sheet.put(sheet.line, place, value, **look)
        else:
            sheet.cells.write(sheet.line, place, value, sheet.look(**look))

    def calculate(self, place: int, formula: Formula, **look: Any) -> None:
        value = None if self._example is None else float(formula.evaluate(self._example))
        shown = "" if value is None else value if np.isfinite(value) else "#NUM!"
        self._write(place, formula.names, to_excel(formula, self._cells), shown, **look)

    def check_ranges(self, place: int, f: ReportData, lists: Mapping[str, str]) -> None:
        tests = [f"SUMPRODUCT(--EXACT({self._cells[name]},{levels}))>0" for name, levels in lists.items()]
        for column in (each for each in self._columns if each in f.inputs and not each.levels):
            values, cell = f.values(column)[f.train], self._cells[column.name]
            tests.append(f"{cell}>={float(np.nanmin(values))!r},{cell}<={float(np.nanmax(values))!r}".upper())
        body = f'IF(AND({",".join(tests) or "TRUE"}),"yes","NO")'
        self._write(place, tuple(self._cells), body, "" if self._example is None else "yes")

    def _write(self, place: int, names: tuple[str, ...], body: str, value: Any, **look: Any) -> None:
        """A spreadsheet takes a blank for 0, so nothing is calculated until every input is there."""
        sheet = self._sheet
        given = [
            f'{self._cells[each.name]}<>""' if each.levels else f"ISNUMBER({self._cells[each.name]})"
            for each in self._columns
            if each.name in names
        ]
        formula = f'=IF(AND({",".join(given)}),{body},"")' if given else f"={body}"
        if len(formula) > _LONGEST_FORMULA:
            sheet.cells.write_string(sheet.line, place, "too long for Excel")
        else:
            sheet.cells.write_formula(sheet.line, place, formula, sheet.look(**_BORDER, **look), value)
