"""report.xlsx: the answer, the equations as live formulas, and every table."""

import io
from collections.abc import Sequence
from datetime import datetime

from xlsxwriter import Workbook

from geoml.report import answer, methods
from geoml.report.calculator import write_calculator
from geoml.report.equations import equations
from geoml.report.report_data import ReportData
from geoml.report.sheets import TITLE, Worksheet
from geoml.report.table import ReportTable

_SUMMARY = "Summary"
_LAST = ("Predictions", "Data")


def workbook(f: ReportData, tables: Sequence[ReportTable]) -> bytes:
    content = io.BytesIO()
    book = Workbook(content, {"in_memory": True})
    started = datetime.fromisoformat(f.info.started).replace(tzinfo=None)
    book.set_properties({"created": started})  # so that drawing it again gives the same file
    _summary(
        Worksheet(book, _SUMMARY, f.synthetic), f, [table for table in tables if table.sheet == _SUMMARY]
    )
    if found := equations(f):
        write_calculator(Worksheet(book, "Calculator", f.synthetic), f, found)
    names = dict.fromkeys(table.sheet for table in tables if table.sheet not in ("", _SUMMARY))
    for name in sorted(names, key=lambda name: name in _LAST):
        sheet, own = Worksheet(book, name, f.synthetic), [table for table in tables if table.sheet == name]
        for table in own:
            sheet.table(table, alone=len(own) == 1)
    book.close()
    return content.getvalue()


def _summary(sheet: Worksheet, f: ReportData, tables: Sequence[ReportTable]) -> None:
    sheet.widen(0, 60)
    sheet.widen(1, 60)
    sheet.say(f"Predicting {f.target.label}", **TITLE)
    for text in filter(None, (*answer.sentences(f), f.info.data.source, *answer.notices(f))):
        sheet.paragraph(text)
    sheet.line += 1
    for table in tables:
        sheet.table(table, alone=False)
    sheet.say("Methods", **TITLE)
    for text in methods.paragraphs(f):
        sheet.paragraph(text)
