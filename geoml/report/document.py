"""report.docx: a few pages for a client, to be edited and sent."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice

import numpy as np

from geoml.columns import Column
from geoml.formula import Formula, parse
from geoml.formula.operators import COMPARISONS
from geoml.formula.tree import Apply, walk
from geoml.report import answer, overview, plain_words
from geoml.report.appearance import Appearance, appearing
from geoml.report.canvas import ReportFigure
from geoml.report.equations import leading_equation, tied_inputs
from geoml.report.figures import agreement, curves, inputs, intervals, sites
from geoml.report.report_data import ReportData
from geoml.report.style import drawing
from geoml.report.tables.data import EXTRAPOLATION, tested_range
from geoml.report.word_equations import EquationLines
from geoml.report.word_file import WordFile
from geoml.runs.model import LEVEL
from geoml.spec.report import ReportSettings
from geoml.typography import Symbols
from geoml.wording import as_measured, counted, joined, percent, rounded

_MOST_RULES = 5  # by which rows were left out
_MOST_SET_EQUATIONS = 4
_PARTS = {
    "train": "“train” are the rows that the model was fitted to",
    "cv": "“cv” are those rows, each predicted without it",
    "validation": "“validation” were held out to compare models",
    "test": "“test” were held out to test it",
}


def document(reports: Sequence[ReportData], settings: ReportSettings) -> bytes:
    """Several targets have a chapter each."""
    first = reports[0]
    writers = [EquationLines(report.target, report.inputs) for report in reports]
    symbols = Symbols(label for writer in writers for label in writer.labels)
    made = datetime.fromisoformat(first.info.started)
    origin = f"{first.info.name} · {made.date()}"
    if first.synthetic:
        origin += " · synthetic data"
    file = WordFile(f"Predicting {overview.title(reports)}", made, origin, symbols)
    file.say(origin, "Subtitle")
    several = len(reports) > 1
    if several:
        file.say(overview.lead(reports))
        for report in reports:
            error = answer.error_of(report, report.selected)
            file.say(f"{report.target.label}: a typical error (RMSE) of {error}.", "List Bullet")
    captioned = settings.model_copy(update={"titles": False, "footnotes": False})
    for report, writer in zip(reports, writers, strict=True):
        if several:
            file.heading(report.target.label, 1)
        with appearing(Appearance(captioned, report.symbols)), drawing():
            _Chapter(file, report, writer, level=2 if several else 1).write()
    return file.content()


class _Chapter:
    def __init__(self, file: WordFile, report: ReportData, equations: EquationLines, level: int) -> None:
        self._file = file
        self._report = report
        self._equations = equations
        self._level = level
        self._notices = answer.client_notices(report)

    def write(self) -> None:
        self._answer()
        self._basis()
        self._validity()
        self._figures()
        self._equation()
        self._limits()

    def _heading(self, title: str) -> None:
        self._file.heading(title, self._level)

    def _answer(self) -> None:
        report = self._report
        self._heading("The answer")
        self._file.say(" ".join(answer.sentences(report)))
        note = "The RMSE is the root of the mean squared error. An R² of 1 is a perfect fit."
        self._file.table(
            "How well the model predicts",
            ["Measure", "Value", "Remark"],
            list(answer.key_figures(report)),
            note,
        )
        if self._notices:
            self._file.say("Read this before using it:")
        for notice in self._notices:
            self._file.say(notice, "List Bullet")

    def _basis(self) -> None:
        report = self._report
        self._heading("The basis")
        self._file.say(" ".join(_data(report)))
        if source := report.info.data.source:
            self._file.say(f"Source of the data: {source}")
        self._file.say(" ".join(_method(report)))

    def _validity(self) -> None:
        report = self._report
        self._heading("The range of validity")
        example = _example_row(report)
        rows = [
            (column.label, tested_range(report, column), _cell(report, column, example))
            for column in report.inputs
        ]
        target = report.target
        rows.append(
            (f"{target.label}, measured", tested_range(report, target), _cell(report, target, example))
        )
        labels = ["Quantity", "Tested range", "An example"]
        self._file.table("The tests that the model was fitted to", labels, rows, EXTRAPOLATION)
        if report.inputs:
            self._file.say(" ".join(_worked_example(report, example)))

    def _figures(self) -> None:
        self._heading("The main figures")
        for drawn, caption in _main_figures(self._report):
            self._file.figure(drawn, caption)

    def _equation(self) -> None:
        report = self._report
        found = list(_equations(report))
        if not found:
            return
        self._heading("The equation" if len(found) == 1 else "Equations")
        for introduction, formula in found:
            self._file.say(introduction)
            for line in self._equations.lines(formula):
                self._file.equation(line)
        nodes = [node for _, formula in found for node in walk(formula.root)]
        note = "An equation holds only in the units of the data, and within the range of validity."
        if any(isinstance(node, Apply) and node.operator in COMPARISONS for node in nodes):
            note += " A comparison counts as 1 if it holds, and as 0 if not."
        used = {report.target.name, *(name for _, formula in found for name in formula.names)}
        rows = [
            (self._equations.symbols[column.name], column.title, column.unit or "–")
            for column in (report.target, *report.inputs)
            if column.name in used
        ]
        if any(symbol != title or unit != "–" for symbol, title, unit in rows):
            self._file.table("Symbols", ["Symbol", "Meaning", "Unit"], rows, note)
        else:
            self._file.say(note)

    def _limits(self) -> None:
        self._heading("The limits")
        for limit in _limits(self._report):
            self._file.say(limit, "List Bullet")


def _data(report: ReportData) -> Iterator[str]:
    results = counted(len(report.y), "synthetic result" if report.synthetic else "test result")
    yield f"The study rests on {results} in {report.info.data.file}."
    if report.inputs:
        yield f"It predicts {report.target.title} from {joined(column.title for column in report.inputs)}."
    reasons = report.table("excluded").query("what == 'row'")["reason"].value_counts()
    if len(reasons):
        rules = [f"{plain_words.finding(str(reason))} ({count:,})" for reason, count in reasons.items()]
        yield f"Rows left out, {reasons.sum():,} in all: {joined(rules, _MOST_RULES)}."


def _method(report: ReportData) -> Iterator[str]:
    tried = list(report.spec.entries)
    if len(tried) > 1:
        yield f"{len(tried)} models were compared: {plain_words.families(report, tried)}."
    if report.scale.log:
        yield "The fit and the scores are those of the logarithm, so a prediction is a median."
    if trends := [
        f"{'rises' if each.trend > 0 else 'falls'} with {each.title}" for each in report.inputs if each.trend
    ]:
        yield f"The model was constrained so that the prediction {joined(trends)}, or stays level."
    if report.part == "train":
        yield "No rows were held out, so the error is that of the fit. New results tend to lie further off."
    else:
        yield "The error was measured by holding rows out, fitting to the rest and predicting those held out."
    yield f"The full report, from geoml {report.info.versions['geoml']}, gives every method and score."


def _example_row(report: ReportData) -> int:
    """Among the training rows with the fewest blanks, the one with the median result."""
    blanks = np.isnan(report.X[report.train]).sum(axis=1)
    fullest = report.train[blanks == blanks.min()]
    return int(fullest[np.argsort(report.y[fullest], kind="stable")[len(fullest) // 2]])


def _cell(report: ReportData, column: Column, row: int) -> str:
    value = report.cells(column)[row]
    if isinstance(value, str):
        return value
    return "" if np.isnan(value) else as_measured(value)


def _worked_example(report: ReportData, row: int) -> Iterator[str]:
    columns, _ = report.models.answer(report.X[[row]], report.selected, LEVEL, answer.FRACTILE)
    values = {name: float(columns[name][0]) for name in ("predicted", "lower", "upper", "design")}
    shown = {
        name: f"{rounded(value, 3)} {report.target.unit or ''}".strip() for name, value in values.items()
    }
    where = " at a site with no tests of its own" if report.spec.dataset.site or report.info.updates else ""
    yield f"For the example's inputs{where}, the model predicts {shown['predicted']}."
    if np.isfinite(values["lower"]):
        yield f"Of new results, {percent(LEVEL)} lie between {shown['lower']} and {shown['upper']}."
    if np.isfinite(values["design"]):
        yield f"The design value, with {percent(answer.FRACTILE)} of results below it, is {shown['design']}."


def _main_figures(report: ReportData) -> Iterator[tuple[ReportFigure, str]]:
    for drawn in agreement.selected_model(report):
        parts = "; ".join(_PARTS[part] for part in report.parts)
        reading = "The closer the points lie to the 1:1 line, the better the model."
        yield drawn, f"{reading} {drawn.caption} In the key, {parts}."
    openings = {
        intervals.intervals: f"The {percent(LEVEL)} prediction intervals.",
        sites.own_tests: "How the error falls once a site has tests of its own.",
        sites.update: "The further tests, before and after the update.",
    }
    has_curve = len(report.inputs) == 1 and any(
        row["model"] == report.selected for row in report.records("equations")
    )
    if has_curve:
        openings[curves.relations] = "The relations that were compared."
    elif report.inputs:
        openings[inputs.responses] = "The effect of each input."
    for maker, opening in openings.items():
        for drawn in islice(maker(report), 1):
            yield drawn, f"{opening} {drawn.caption}"


def _equations(report: ReportData) -> Iterator[tuple[str, Formula]]:
    """Each with the words that lead up to it."""
    if equation := leading_equation(report):
        words = "The model is this equation."
        if equation.model != report.selected:
            words = "This is the best equation, for a check by hand. "
            if not equation.exact.names:
                words = "No equation was found: none did better than this constant. "
            words += answer.beside_selected(report, equation.model)
        if equation.validity:
            words += f" The equation holds for {report.in_titles(equation.validity)}."
        if tied := tied_inputs(report, equation):
            words += f" These inputs are tied, so that the term of one says nothing by itself: {tied}."
        yield words, equation.rounded
        return
    sets = [row for row in report.records("input_sets") if isinstance(row.get("expression"), str)]
    for row in [row for row in sets if row["expression"]][:_MOST_SET_EQUATIONS]:
        tests = joined(report.in_titles(row["inputs"]).split("; "))
        error = answer.error_words(report, row["equation_rmse"])
        words = (
            f"For a check by hand on a sample with {tests}. This is not the model. On its own "
            f"{row['equation_rows']:,.0f} rows, its RMSE is {error}. "
            f"It holds for {report.in_titles(row['validity'])}."
        )
        yield words, parse(row["expression"])


def _limits(report: ReportData) -> Iterator[str]:
    yield (
        "The model describes materials and test methods like those in the data. For another source, "
        "laboratory or procedure, check it against new tests first."
    )
    if report.inputs:
        yield "It shows how the results go with the inputs in these tests, which is no proof of a cause."
    yield (
        f"The {percent(LEVEL)} intervals are for single results, and hold on average over the data. "
        "The design value is a statistical fractile, and includes no partial factor of any code."
    )
    yield from report.models.calibrations[report.selected].assumptions(answer.FRACTILE)
    yield "A prediction does not replace the tests that a specification or a code requires."
