"""A run's equations, exact for the workbook and rounded for people."""

from dataclasses import dataclass

from markupsafe import Markup, escape

from geoml.formula import Formula, parse
from geoml.formula.operators import OPERATORS
from geoml.formula.printer import Printer
from geoml.formula.text import number_text
from geoml.formula.tree import Apply, Name, Number, Text
from geoml.report.report_data import ReportData


@dataclass(frozen=True)
class ReportEquation:
    model: str
    form: str
    exact: Formula
    rounded: Formula
    winner: bool  # of its entry
    published: bool  # nothing in it was fitted
    validity: str


def equations(f: ReportData) -> list[ReportEquation]:
    """The selected model's first, then the other winners, then the rest."""
    found = [
        ReportEquation(
            row["model"],
            row["formula"],
            parse(row["expression"], comparisons=True),
            parse(row["equation"].removeprefix(f"{f.target.name} = "), comparisons=True),
            row["selected"],
            not row["coefficients"],
            row["validity"],
        )
        for row in f.records("equations")
    ]
    return sorted(found, key=lambda each: (not each.winner, each.model != f.selected))


def leading_equation(f: ReportData) -> ReportEquation | None:
    """The selected model's, or else the fitted one that ranks highest."""
    frm = {row["model"]: row["frm"] for row in f.records("leaderboard")}
    own = [each for each in equations(f) if each.winner and (each.model == f.selected or not each.published)]
    return max(own, key=lambda each: (each.model == f.selected, frm[each.model]), default=None)


def to_html(formula: Formula) -> Markup:
    return Markup(_HtmlPrinter().write(formula))


class _HtmlPrinter(Printer):
    def leaf(self, node: Number | Name | Text) -> str:
        if isinstance(node, Number):
            digits, _, power = number_text(node.value).replace("-", "−").partition("e")
            return f"{digits}×10<sup>{power}</sup>" if power else digits
        return f"<var>{escape(node.name)}</var>" if isinstance(node, Name) else f"“{escape(node.text)}”"

    def template(self, node: Apply) -> str:
        return OPERATORS[node.operator].html

    def needs_brackets(self, node: Apply, position: int, written: str) -> bool:
        second_superscript = node.operator == "^" and written.endswith("</sup>")
        return second_superscript or super().needs_brackets(node, position, written)
