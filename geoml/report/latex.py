"""report.tex: the equations, main tables and methods, to paste from. It also compiles as it is."""

import re
from collections.abc import Iterator, Sequence

from geoml.formula import Formula, to_latex
from geoml.formula.tree import Name
from geoml.report import answer, methods
from geoml.report.equations import MOST_EQUATIONS, equations
from geoml.report.latex_text import declarations, escaped
from geoml.report.report_data import ReportData
from geoml.report.table import Cell, Heading, ReportTable
from geoml.typography import SUBSCRIPT, SUPERSCRIPT, Symbols

_MOST_COLUMNS = 10
_LONGEST_CELL = 40
_LONGEST_DISPLAY = 160  # characters of an equation that still fits one line
_TABLES_AT_ONCE = 12  # LaTeX holds only so many tables that wait for a place
_SCRIPTS = {"": "%s", SUBSCRIPT: r"\textsubscript{%s}", SUPERSCRIPT: r"\textsuperscript{%s}"}
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=20mm]{geometry}
\usepackage{amsmath,booktabs,graphicx,iftex,lmodern}
\ifPDFTeX\usepackage[T1]{fontenc}\else\usepackage{fontspec}\fi
\setlength{\parindent}{0pt}\setlength{\parskip}{1ex}\sloppy
% Shrinks a table that is wider than the text.
\newcommand{\fitted}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}"""


def _cell(cell: Cell) -> str:
    words = escaped(cell.text)
    if cell.format != "text":
        words = re.sub("^-", "$-$", words)
        words = re.sub(r"(?<=\d)e(-?\d+)", r"$\\times10^{\1}$", words)
    words += cell.rate_suffix
    return rf"\textbf{{{words}}}" if cell.bold else words


def _heading(label: str) -> str:
    if len(label) > _LONGEST_CELL:
        return rf"\parbox[b]{{35mm}}{{{escaped(label)}}}"
    return escaped(label)


def _alignment(heading: Heading, cells: Sequence[Cell]) -> str:
    if heading.format != "text":
        return "r"
    longest = max(len(cell.text) for cell in cells)
    return "p{60mm}" if longest > _LONGEST_CELL else "l"


def _caption(table: ReportTable, synthetic: bool) -> str:
    title = f"{table.title} (synthetic data)" if synthetic else table.title
    caption = f"{title}. {table.note}"
    if table.shown < len(table.frame):
        caption += f" The first {table.shown} of {len(table.frame):,} rows."
    return escaped(caption.strip())


def _table(table: ReportTable, synthetic: bool) -> Iterator[str]:
    rows = table.rows(table.shown)
    columns = zip(*rows, strict=True)
    alignments = "".join(map(_alignment, table.headings, columns))
    yield rf"\begin{{table}}[htbp]\centering\small\caption{{{_caption(table, synthetic)}}}\smallskip"
    yield rf"\fitted{{\begin{{tabular}}{{{alignments}}}\toprule"
    if groups := table.groups():
        spans = [rf"\multicolumn{{{span}}}{{c}}{{{_heading(name)}}}" for name, span in groups]
        yield " & ".join(spans) + r" \\"
    yield " & ".join(_heading(heading.label) for heading in table.headings) + r" \\ \midrule"
    yield from (" & ".join(map(_cell, row)) + r" \\" for row in rows)
    yield r"\bottomrule\end{tabular}}\end{table}"


def _equations(report: ReportData) -> Iterator[str]:
    for equation in equations(report)[:MOST_EQUATIONS]:
        name = equation.model
        if not equation.published:
            name += f", {equation.form}"
        if equation.validity:
            name += f", for {equation.validity}"
        yield escaped(f"{name}:")
        maths = f"{to_latex(Formula(Name(report.target.name)))} = {to_latex(equation.rounded)}"
        if len(maths) < _LONGEST_DISPLAY:
            yield rf"\begin{{equation}}{maths}\end{{equation}}"
        else:
            breakable = re.sub(r"\\(?:left|right)(?=[()])", "", maths)  # no line breaks between these two
            yield rf"\begin{{flushleft}}${breakable}$\end{{flushleft}}"


def _body(report: ReportData, tables: Sequence[ReportTable]) -> Iterator[str]:
    yield rf"\section*{{Predicting {escaped(report.target.label)}}}"
    yield from (
        escaped(text) + "\n" for text in (" ".join(answer.sentences(report)), *answer.notices(report))
    )
    yield from _equations(report)
    yield r"\section*{Methods}"
    paragraphs = methods.paragraphs(report)
    yield from (escaped(text) + "\n" for text in (*paragraphs, *methods.references(paragraphs)))
    pieces = [piece for table in tables if table.paper for piece in table.pieces(_MOST_COLUMNS)]
    for number, piece in enumerate(pieces):
        yield r"\clearpage" if number % _TABLES_AT_ONCE == 0 else ""
        yield from _table(piece, report.synthetic)


def _with_scripts(body: str, symbols: Symbols) -> str:
    for word in symbols.words:
        typeset = "".join(_SCRIPTS[span.script] % escaped(span.text) for span in symbols.spans(word))
        body = body.replace(escaped(word), typeset)
    return body


def latex(report: ReportData, tables: Sequence[ReportTable]) -> bytes:
    body = _with_scripts("\n".join(_body(report, tables)), report.symbols)
    lines = [_PREAMBLE, *declarations(body), r"\begin{document}", body, r"\end{document}", ""]
    return "\n".join(lines).encode()
