"""A run's equations, exact for the workbook and rounded for people."""

from collections.abc import Callable
from dataclasses import dataclass

from markupsafe import Markup, escape

from geoml.formula import Formula, parse
from geoml.formula.operators import OPERATORS
from geoml.formula.printer import Printer
from geoml.formula.text import number_text
from geoml.formula.tree import Apply, Name, Number, Text
from geoml.report.report_data import ReportData
from geoml.wording import joined, with_minus

MOST_EQUATIONS = 40  # that the workbook and report.tex write out


@dataclass(frozen=True)
class ReportEquation:
    model: str
    form: str
    exact: Formula
    rounded: Formula
    winner: bool  # of its entry
    published: bool  # nothing in it was fitted
    validity: str


def equations(report: ReportData) -> list[ReportEquation]:
    """The selected model's first, then the other winners, then the rest."""
    found = [
        ReportEquation(
            model=row["model"],
            form=row["formula"],
            exact=parse(row["expression"], comparisons=True),
            rounded=parse(row["equation"].removeprefix(f"{report.target.name} = "), comparisons=True),
            winner=row["selected"],
            published=not row["coefficients"],
            validity=row["validity"],
        )
        for row in report.records("equations")
    ]
    return sorted(found, key=lambda each: (not each.winner, each.model != report.selected))


def leading_equation(report: ReportData) -> ReportEquation | None:
    """The selected model's, or else the fitted one that ranks highest."""
    frm = {row["model"]: row["frm"] for row in report.records("leaderboard")}
    winners = [each for each in equations(report) if each.winner]
    for equation in winners:
        if equation.model == report.selected:
            return equation
    fitted = [each for each in winners if not each.published]
    return max(fitted, key=lambda each: frm[each.model], default=None)


def tied_inputs(report: ReportData, equation: ReportEquation) -> str:
    """The equation's inputs that move together in the data, in words. Their terms may cancel."""
    ties = report.finished_explanation.tied if report.finished_explanation else []
    titles = {column.name: column.title for column in report.inputs}
    used = [[titles[name] for name in tie if name in equation.exact.names] for tie in ties]
    return "; ".join(joined(names) for names in used if len(names) > 1)


def to_html(formula: Formula, typeset: Callable[[str], Markup]) -> Markup:
    """`typeset` writes a name."""
    return Markup(_HtmlPrinter(typeset).write(formula))


class _HtmlPrinter(Printer):
    bare_names = True

    def __init__(self, typeset: Callable[[str], Markup]) -> None:
        self._typeset = typeset

    def leaf(self, node: Number | Name | Text) -> str:
        if isinstance(node, Number):
            digits, _, power = with_minus(number_text(node.value)).partition("e")
            return f"{digits}×10<sup>{power}</sup>" if power else digits
        if isinstance(node, Name):
            return f"<var>{self._typeset(node.name)}</var>"
        return f"“{escape(node.text)}”"

    def template(self, node: Apply) -> str:
        return OPERATORS[node.operator].html

    def needs_brackets(self, node: Apply, position: int, written: str) -> bool:
        second_superscript = node.operator == "^" and written.endswith("</sup>")
        return second_superscript or super().needs_brackets(node, position, written)
