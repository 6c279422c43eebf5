"""A run's equations, exact for the workbook and rounded for people."""

from dataclasses import dataclass

from markupsafe import Markup, escape

from geoml.formula import Formula, parse
from geoml.formula.text import fold_signs, number_text, sides
from geoml.formula.tree import BINDING, Apply, Name, Node, Number, Text, binding
from geoml.report.report_data import ReportData

_SIGNS = {"*": "·", "-": "−", "==": "=", "!=": "≠"}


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
    return Markup(_write(fold_signs(formula.root)))


def _write(node: Node) -> str:
    match node:
        case Number(value):
            digits, _, power = number_text(value).replace("-", "−").partition("e")
            return f"{digits}×10<sup>{power}</sup>" if power else digits
        case Name(name):
            return f"<var>{escape(name)}</var>"
        case Text(text):
            return f"“{escape(text)}”"
        case Apply("pi"):
            return "π"
        case Apply("neg", (inner,)):
            return f"−({_write(inner)})" if binding(inner) <= binding(node) else f"−{_write(inner)}"
        case Apply("^", (_, exponent)):
            base = sides(node, _write)[0]
            return f"{f'({base})' if base.endswith('</sup>') else base}<sup>{_write(exponent)}</sup>"
    if node.operator in BINDING:
        return f" {escape(_SIGNS.get(node.operator, node.operator))} ".join(sides(node, _write))
    return f"{node.operator}({', '.join(map(_write, node.operands))})"
