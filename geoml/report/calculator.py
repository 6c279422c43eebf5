"""The workbook's sheet of live equations: inputs on the left, and a formula for each equation."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter.utility import quote_sheetname, xl_range_abs, xl_rowcol_to_cell

from geoml.columns import Column
from geoml.data.prepare.values import closure
from geoml.formula import Formula, parse, to_excel, to_text
from geoml.formula.tree import Apply, Node, Number
from geoml.predictors.blend import Blend
from geoml.report import answer, plain_words
from geoml.report.bounds_table import BoundsTable, bounds_table
from geoml.report.equations import MOST_EQUATIONS, ReportEquation, leading_equation
from geoml.report.palette import RULE, WARNING
from geoml.report.report_data import ReportData
from geoml.report.sheets import NOTE, TITLE, Worksheet, number_format
from geoml.scale import Scale
from geoml.wording import decimals

_EXAMPLES = 5
_LINES = 20
_LONGEST_FORMULA = 8192  # Excel's limit
_INSIDE = "Inside the training ranges"
_INPUT_COLOUR = "#FFF6CC"
_BORDER = {"border": 1, "border_color": RULE, "align": "center"}


def write_calculator(
    new_sheet: Callable[[str], Worksheet], report: ReportData, equations: list[ReportEquation]
) -> None:
    """The first result is the selected model's if that has a formula, and otherwise the best equation's."""
    sheet = new_sheet("Calculator")
    leader = leading_equation(report) or equations[0]
    equations = sorted(equations, key=lambda each: each != leader)[:MOST_EQUATIONS]
    results = dict(_results(report, equations))
    model = report.selected if _ensemble_formula(report, equations) else leader.model
    table = bounds_table(report, model)
    bounds = _BoundsSheet(new_sheet("Bounds"), table) if table else None
    columns = _columns(report, [name for formula in results.values() for name in formula.names])
    derived = {each.name: parse(each.formula, comparisons=True) for each in columns if each.formula}
    examples = _examples(report, columns)
    _introduce(sheet, report, leader, model, table)
    first, *others = results
    bound_headings = list(table.bounds) if table else []
    labels = [*(each.label for each in columns), first, *bound_headings, _INSIDE, *others]
    sheet.header(labels, ["center"] * len(labels))
    sheet.cells.freeze_panes(sheet.line, 0)
    level_cells = {}
    for place, column in enumerate(columns):
        if column.levels and column in report.inputs and not column.formula:
            levels = sorted(set(report.cells(column)[report.train]))
            level_cells[column.name] = _drop_down(sheet, place, len(labels) + 1 + place, levels)
    # No fixed number of places suits values that span decades.
    digits = number_format(None if report.scale.log else decimals(float(np.abs(report.y).mean())))
    for line in range(_LINES):
        example = examples[line] if line < len(examples) else None
        row = _Row(sheet, columns, example)
        for place, column in enumerate(columns):
            if column.name in derived:
                row.calculate(place, derived[column.name])
            else:
                row.ask(place, column)
        predicted = row.calculate(len(columns), results[first], num_format=digits, bold=True)
        inside_place = len(columns) + 1 + len(bound_headings)
        row.check_ranges(inside_place, report, level_cells)
        if bounds:
            row.look_up(len(columns), inside_place, predicted, bounds, num_format=digits)
        for place, heading in enumerate(others, inside_place + 1):
            row.calculate(place, results[heading], num_format=digits)
        sheet.line += 1


def _introduce(
    sheet: Worksheet, report: ReportData, leader: ReportEquation, model: str, table: BoundsTable | None
) -> None:
    """`model` gives the first result."""
    sheet.say(f"Calculate {report.target.label}", **TITLE)
    if model == report.selected:
        kind = plain_words.model(report, model)
        error = answer.error_of(report, model)
        sheet.say(f"This is the selected model, {kind}. Its typical error (RMSE) is {error}.")
    else:
        comparison = answer.beside_selected(report, model)
        sheet.say(f"This sheet calculates an equation. {comparison}", bold=True, font_color=WARNING)
        sheet.say("For the selected model, open calculator.html beside this workbook, or use geoml predict.")
    sheet.say(f"{leader.model}: {report.target.name} = {to_text(leader.rounded)}")
    sheet.say("Type inputs into the yellow cells. For more rows, copy the last one down.", **NOTE)
    if table is None:
        sheet.say("The run has too few rows for an interval or a design value.", **NOTE)
    else:
        sheet.say(
            f"The interval and the design value are those of {model}, for one new result. "
            "None is given outside the training ranges.",
            **NOTE,
        )
        if not table.exact:
            sheet.say(
                "They are cautious: those of geoml predict also follow where a specimen lies among the "
                "tests, and are no wider on any training row. Far from the tests they can be wider.",
                **NOTE,
            )
    if report.info.updates:
        sheet.say("The equations are those of the first study, without any correction for a site.", **NOTE)
    sheet.say("The first rows hold training specimens as examples.", **NOTE)


class _BoundsSheet:
    """Each bound runs straight from one prediction of the table to the next."""

    def __init__(self, sheet: Worksheet, table: BoundsTable) -> None:
        self.table = table
        self._name = quote_sheetname(sheet.cells.name)
        sheet.say("Bounds by prediction, for the calculator", **TITLE)
        labels = ["Prediction"]
        columns = [table.predicted]
        for heading, values in table.bounds.items():
            labels += [heading, "Slope to the next"]
            columns += [values, np.append(np.diff(values) / np.diff(table.predicted), 0)]
        sheet.header(labels, ["right"] * len(labels))
        self._top = sheet.line
        for place, values in enumerate(columns):
            sheet.cells.write_column(self._top, place, values.tolist())

    def formula(self, number: int, cell: str) -> str:
        """Of the bound with this number, for the prediction in `cell`."""
        predictions = self._column(0)
        start, value, slope = (
            f"LOOKUP({cell},{predictions},{self._column(place)})"
            for place in (0, 2 * number + 1, 2 * number + 2)
        )
        covered = f"AND({cell}>=MIN({predictions}),{cell}<=MAX({predictions}))"
        return f'IF({covered},{value}+({cell}-{start})*{slope},"")'

    def _column(self, place: int) -> str:
        bottom = self._top + len(self.table.predicted) - 1
        return f"{self._name}!{xl_range_abs(self._top, place, bottom, place)}"


def _results(report: ReportData, equations: list[ReportEquation]) -> Iterator[tuple[str, Formula]]:
    """By heading."""
    if ensemble := _ensemble_formula(report, equations):
        yield f"{report.selected} (selected)", ensemble
    for number, equation in enumerate(equations, 1):
        heading = equation.model
        if not equation.winner:
            heading += f", {equation.form} (equation {number})"
        elif equation.model == report.selected:
            heading += " (selected)"
        yield heading, Formula(_within_limits(equation.exact.root, report.scale))


def _ensemble_formula(report: ReportData, equations: list[ReportEquation]) -> Formula | None:
    """A selected ensemble whose members are all equations is an equation too."""
    winners = {each.model: each.exact.root for each in equations if each.winner}
    blend = report.models.predictors[report.selected]
    members = [row for row in report.records("weights") if row["weight"]]
    if not (members and isinstance(blend, Blend) and all(row["model"] in winners for row in members)):
        return None
    total: Node = Number(blend.intercept)
    for row in members:
        member = _within_limits(winners[row["model"]], report.scale)
        if report.scale.log:
            member = Apply("ln", (member,))
        total = Apply("+", (total, Apply("*", (Number(row["weight"]), member))))
    if report.scale.log:
        total = Apply("exp", (total,))
    if blend.nonnegative:
        total = Apply("max", (Number(0), total))
    return Formula(_within_limits(total, report.scale))


def _within_limits(node: Node, scale: Scale) -> Node:
    """As the run's own predictions are kept."""
    if scale.low is not None:
        node = Apply("max", (Number(scale.low), node))
    if scale.high is not None:
        node = Apply("min", (Number(scale.high), node))
    return node


def _columns(report: ReportData, names: list[str]) -> list[Column]:
    """Those named, and those that they are derived from."""
    known = {column.name: column for column in (*report.models.schema.sources, *report.inputs)}
    formulas = {name: parse(each.formula, comparisons=True) for name, each in known.items() if each.formula}
    needed = closure(names, formulas)
    columns = [column for column in known.values() if column.name in needed]
    return sorted(columns, key=lambda column: bool(column.formula))


def _examples(report: ReportData, columns: list[Column]) -> list[dict[Any, Any]]:
    def cells(column: Column) -> Any:
        if column in report.inputs:
            return report.cells(column)
        own = report.data[column.name]
        return own.astype(str) if column.levels else pd.to_numeric(own, errors="coerce")

    frame = pd.DataFrame({column.name: cells(column) for column in columns}, index=report.data.index)
    return frame.iloc[report.train].dropna().head(_EXAMPLES).to_dict("records")


def _drop_down(sheet: Worksheet, place: int, hidden: int, levels: list[str]) -> str:
    """A drop-down list of a category's levels. Returns their cells, which are in a hidden column."""
    for line, level in enumerate(levels):
        sheet.put(line, hidden, level)
    sheet.cells.set_column(hidden, hidden, None, None, {"hidden": True})
    source = xl_range_abs(0, hidden, len(levels) - 1, hidden)
    rule = {"validate": "list", "source": source}
    sheet.cells.data_validation(sheet.line, place, sheet.line + _LINES - 1, place, rule)
    return source


class _Row:
    """One specimen's cells. Formulas carry their values, for viewers that do not calculate."""

    def __init__(self, sheet: Worksheet, columns: list[Column], example: Mapping[str, Any] | None) -> None:
        self._sheet = sheet
        self._columns = columns
        self._example = example
        self._cells = {each.name: xl_rowcol_to_cell(sheet.line, at) for at, each in enumerate(columns)}

    def ask(self, place: int, column: Column) -> None:
        sheet = self._sheet
        value = self._example[column.name] if self._example else None
        style = _BORDER | {"bg_color": _INPUT_COLOUR, "num_format": "@" if column.levels else "General"}
        if isinstance(value, str):
            sheet.put(sheet.line, place, value, **style)
        else:
            sheet.cells.write(sheet.line, place, value, sheet.style(**style))

    def calculate(self, place: int, formula: Formula, **style: Any) -> float | str:
        """Returns the value that the cell shows."""
        shown: float | str = ""
        if self._example is not None:
            value = float(formula.evaluate(self._example))
            shown = value if np.isfinite(value) else "#NUM!"
        self._write(place, formula.names, to_excel(formula, self._cells), shown, **style)
        return shown

    def look_up(
        self, source: int, inside: int, predicted: float | str, bounds: _BoundsSheet, **style: Any
    ) -> None:
        """The bounds of the prediction at `source`, to its right, if the cell at `inside` says yes."""
        sheet = self._sheet
        cell = xl_rowcol_to_cell(sheet.line, source)
        known = f'AND(ISNUMBER({cell}),{xl_rowcol_to_cell(sheet.line, inside)}="yes")'
        for number, values in enumerate(bounds.table.bounds.values()):
            value = np.nan
            if isinstance(predicted, float):
                value = float(np.interp(predicted, bounds.table.predicted, values, np.nan, np.nan))
            formula = f'=IF({known},{bounds.formula(number, cell)},"")'
            shown = "" if np.isnan(value) else value
            sheet.cells.write_formula(
                sheet.line, source + 1 + number, formula, sheet.style(**_BORDER, **style), shown
            )

    def check_ranges(self, place: int, report: ReportData, level_cells: Mapping[str, str]) -> None:
        tests = [f"SUMPRODUCT(--EXACT({self._cells[name]},{cells}))>0" for name, cells in level_cells.items()]
        for column in self._columns:
            if column in report.inputs and not column.levels:
                cell = self._cells[column.name]
                values = report.values(column)[report.train]
                low, high = float(np.nanmin(values)), float(np.nanmax(values))
                tests.append(f"{cell}>={low!r},{cell}<={high!r}".upper())
        body = f'IF(AND({",".join(tests) or "TRUE"}),"yes","NO")'
        self._write(place, tuple(self._cells), body, "" if self._example is None else "yes")

    def _is_given(self, column: Column) -> str:
        cell = self._cells[column.name]
        return f'{cell}<>""' if column.levels else f"ISNUMBER({cell})"

    def _write(self, place: int, names: tuple[str, ...], body: str, value: Any, **style: Any) -> None:
        """A spreadsheet takes a blank for 0, so nothing is calculated until every input is there."""
        sheet = self._sheet
        given = [self._is_given(column) for column in self._columns if column.name in names]
        formula = f'=IF(AND({",".join(given)}),{body},"")' if given else f"={body}"
        if len(formula) > _LONGEST_FORMULA:
            sheet.cells.write_string(sheet.line, place, "too long for Excel")
        else:
            sheet.cells.write_formula(sheet.line, place, formula, sheet.style(**_BORDER, **style), value)
