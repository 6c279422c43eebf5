"""report.tex: the equations, main tables and methods, to paste from. It also compiles as it is."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from geoml.formula import Formula, to_latex
from geoml.formula.tree import Name
from geoml.report import answer, methods
from geoml.report.equations import equations
from geoml.report.report_data import ReportData
from geoml.report.table import Cell, ReportTable

_MOST_COLUMNS = 10
_MOST_EQUATIONS = 40
_LONGEST_CELL = 40
_ESCAPES = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    # After the end of a table's row, these two would be read as its options.
    "[": "{[}",
    "*": "{*}",
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
    "∆": r"$\Delta$",
    "ϕ": r"$\phi$",
}
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=20mm]{geometry}
\usepackage{amsmath,booktabs,graphicx,iftex,lmodern}
\ifPDFTeX\usepackage[T1]{fontenc}\else\usepackage{fontspec}\fi
\setlength{\parindent}{0pt}\setlength{\parskip}{1ex}\sloppy
% Shrinks a table that is wider than the text.
\newcommand{\fitted}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}"""


def escaped(text: str) -> str:
    """Text that comes out as typed."""
    written = "".join(map(_character, unicodedata.normalize("NFC", text)))
    return re.sub(r"([-,])(?=\1)", r"\1{}", written)  # -- and ,, are ligatures


def _character(character: str) -> str:
    if not character.isprintable():
        return " "
    if character in _ESCAPES or character.isascii():
        return _ESCAPES.get(character, character)
    kind, _, plain = unicodedata.decomposition(character).partition(" ")
    if kind in ("<sub>", "<super>") and " " not in plain:
        return rf"\text{kind[1:-1]}script{{{_character(chr(int(plain, 16)))}}}"
    maths = to_latex(Formula(Name(character)))
    return character if character in maths else f"${maths}$"


def _cell(cell: Cell) -> str:
    words = escaped(cell.text)
    if cell.style != "text":
        words = re.sub(r"(?<=\d)e(-?\d+)", r"$\\times10^{\1}$", re.sub("^-", "$-$", words))
    words += f" ({cell.rate})" * (cell.rate is not None)
    return rf"\textbf{{{words}}}" if cell.strong else words


def _heading(label: str) -> str:
    return escaped(label) if len(label) <= _LONGEST_CELL else rf"\parbox[b]{{35mm}}{{{escaped(label)}}}"


def _table(table: ReportTable, synthetic: bool) -> Iterator[str]:
    rows = table.rows(table.shown)
    sides = [
        "r"
        if heading.style != "text"
        else "p{60mm}"
        if max(len(c.text) for c in cells) > _LONGEST_CELL
        else "l"
        for heading, cells in zip(table.headings, zip(*rows, strict=True), strict=True)
    ]
    cut = f" The first {len(rows)} of {len(table.frame):,} rows." * (len(rows) < len(table.frame))
    caption = f"{table.title}{' (synthetic data)' * synthetic}. {table.note}{cut}"
    yield rf"\begin{{table}}[htbp]\centering\small\caption{{{escaped(caption.strip())}}}\smallskip"
    yield rf"\fitted{{\begin{{tabular}}{{{''.join(sides)}}}\toprule"
    if groups := table.groups():
        yield (
            " & ".join(rf"\multicolumn{{{span}}}{{c}}{{{_heading(name)}}}" for name, span in groups) + r" \\"
        )
    yield " & ".join(_heading(heading.label) for heading in table.headings) + r" \\ \midrule"
    yield from (" & ".join(map(_cell, row)) + r" \\" for row in rows)
    yield r"\bottomrule\end{tabular}}\end{table}"


def _equations(f: ReportData) -> Iterator[str]:
    for each in equations(f)[:_MOST_EQUATIONS]:
        maths = f"{to_latex(Formula(Name(f.target.name)))} = {to_latex(each.rounded)}"
        name = each.model + f", {each.form}" * (not each.published)
        yield escaped(name + f", for {each.validity}" * bool(each.validity) + ":")
        if len(maths) < 160:
            yield rf"\begin{{equation}}{maths}\end{{equation}}"
        else:  # a line cannot break inside \left and \right
            yield rf"\begin{{flushleft}}${re.sub(r'.(?:left|right)(?=[()])', '', maths)}$\end{{flushleft}}"


def _body(f: ReportData, tables: Sequence[ReportTable]) -> Iterator[str]:
    yield rf"\section*{{Predicting {escaped(f.target.label)}}}"
    yield from (escaped(text) + "\n" for text in (" ".join(answer.sentences(f)), *answer.notices(f)))
    yield from _equations(f)
    yield r"\section*{Methods}"
    paragraphs = methods.paragraphs(f)
    yield from (escaped(text) + "\n" for text in (*paragraphs, *methods.references(paragraphs)))
    pieces = [piece for table in tables if table.paper for piece in table.pieces(_MOST_COLUMNS)]
    for number, piece in enumerate(pieces):
        # LaTeX holds only so many tables that wait for a place.
        yield "" if number % 12 else r"\clearpage"
        yield from _table(piece, f.synthetic)


def latex(f: ReportData, tables: Sequence[ReportTable]) -> bytes:
    body = "\n".join(_body(f, tables))
    lines = [_PREAMBLE]
    if others := sorted({character for character in body if not character.isascii()}):
        lines.append("% pdfLaTeX prints the code of a character that it lacks; XeLaTeX takes any font.")
        lines.append(r"\newcommand{\orcode}[2]{\ifPDFTeX\ifcsname u8:\detokenize{#1}\endcsname\else")
        lines.append(r"  \DeclareUnicodeCharacter{#2}{[U+#2]}\fi\fi}")
        lines += [rf"\orcode{{{character}}}{{{ord(character):04X}}}" for character in others]
    return "\n".join([*lines, r"\begin{document}", body, r"\end{document}", ""]).encode()
