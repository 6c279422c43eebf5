"""Writing a Word document. All looks come from named styles, so that a firm's template can replace them."""

import io
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from docx import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Inches, Mm, Pt

from geoml.report.canvas import ReportFigure
from geoml.report.style import render
from geoml.typography import SUBSCRIPT, SUPERSCRIPT, Symbols

_A4 = (Mm(210), Mm(297))
_MARGIN = Mm(22)
_TEXT_WIDTH = _A4[0] - 2 * _MARGIN
_TABLE_STYLE = "Light List Accent 1"
_WIDEST_CELL = 45  # in characters, as is the padding
_CELL_PADDING = 6
_LONGEST_UNBROKEN = 15  # rows of a table that is kept on one page


class WordFile:
    def __init__(self, title: str, made: datetime, footer: str, symbols: Symbols) -> None:
        self._document: Any = Document()
        self._symbols = symbols
        self._numbers: Counter[str] = Counter()
        properties = self._document.core_properties
        properties.author = properties.last_modified_by = "geoml"
        properties.created = properties.modified = made
        properties.comments = ""
        self._add_styles()
        section = self._document.sections[0]
        section.page_width, section.page_height = _A4
        section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = _MARGIN
        self._write(section.footer.paragraphs[0], f"{footer} · page ")
        _add_field(section.footer.paragraphs[0], "PAGE", "1")
        self.say(title, "Title")

    def _add_styles(self) -> None:
        styles = self._document.styles
        for name in ("Figure", "Equation", "Table Text", "Table Note"):
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        styles["Normal"].font.size = Pt(10.5)
        styles["Caption"].font.bold = False
        styles["Figure"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
        styles["Figure"].paragraph_format.keep_with_next = True
        styles["Figure"].paragraph_format.space_after = Pt(2)
        styles["Equation"].paragraph_format.left_indent = Mm(8)
        styles["Equation"].paragraph_format.space_after = Pt(4)
        styles["Table Text"].font.size = Pt(9.5)
        styles["Table Text"].paragraph_format.space_before = Pt(1.5)
        styles["Table Text"].paragraph_format.space_after = Pt(1.5)
        styles["Table Note"].font.size = Pt(9)
        styles["Table Note"].paragraph_format.space_before = Pt(4)

    def say(self, text: str, style: str = "Body Text") -> None:
        self._write(self._document.add_paragraph(style=style), text)

    def heading(self, text: str, level: int) -> None:
        self.say(text, f"Heading {level}")

    def equation(self, markup: str) -> None:
        """One line of Office Math."""
        maths = parse_xml(f"<m:oMath {nsdecls('m')}>{markup}</m:oMath>")
        self._document.add_paragraph(style="Equation")._p.append(maths)

    def figure(self, drawn: ReportFigure, caption: str) -> None:
        width = min(Inches(drawn.figure.get_figwidth()), _TEXT_WIDTH)
        place = self._document.add_paragraph(style="Figure").add_run()
        picture = place.add_picture(io.BytesIO(render(drawn.figure, "png")), width)
        picture._inline.docPr.set("descr", _printable(caption))  # for a screen reader
        self._caption("Figure", caption)

    def table(self, title: str, labels: Sequence[str], rows: Sequence[Sequence[str]], note: str) -> None:
        self._caption("Table", title).paragraph_format.keep_with_next = True
        lines = [labels, *rows]
        grid = self._document.add_table(len(lines), len(labels), _TABLE_STYLE)
        grid.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # repeats on every page
        needs = [
            min(max(map(len, column)), _WIDEST_CELL) + _CELL_PADDING for column in zip(*lines, strict=True)
        ]
        for column, need in zip(grid.columns, needs, strict=True):
            column.width = _TEXT_WIDTH * need // sum(needs)
        for number, (row, line) in enumerate(zip(grid.rows, lines, strict=True)):
            for cell, column, text in zip(row.cells, grid.columns, line, strict=True):
                cell.width = column.width  # Word reads the cell's width, and LibreOffice the column's
                paragraph = cell.paragraphs[0]
                paragraph.style = "Table Text"
                paragraph.paragraph_format.keep_with_next = number == 0 or len(lines) <= _LONGEST_UNBROKEN
                self._write(paragraph, text)
        self.say(note, "Table Note")

    def content(self) -> bytes:
        content = io.BytesIO()
        self._document.save(content)
        return content.getvalue()

    def _caption(self, kind: str, text: str) -> Any:
        """Numbered by a field, so that Word renumbers it and can list it."""
        self._numbers[kind] += 1
        paragraph = self._document.add_paragraph(f"{kind} ", "Caption")
        _add_field(paragraph, rf"SEQ {kind} \* ARABIC", str(self._numbers[kind]))
        self._write(paragraph, f". {text}")
        return paragraph

    def _write(self, paragraph: Any, text: str) -> None:
        for span in self._symbols.spans(_printable(text)):
            run = paragraph.add_run(span.text)
            if span.script == SUBSCRIPT:
                run.font.subscript = True
            elif span.script == SUPERSCRIPT:
                run.font.superscript = True


def _add_field(paragraph: Any, instruction: str, shown: str) -> None:
    field = OxmlElement("w:fldSimple", {qn("w:instr"): instruction})
    field.append(paragraph.add_run(shown)._r)
    paragraph._p.append(field)


def _printable(text: str) -> str:
    """XML has no way to hold a control character."""
    return "".join(character if character.isprintable() else " " for character in text)
