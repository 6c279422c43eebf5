"""report.xlsx: the answer, the equations as live formulas, and every table."""

import io
from collections.abc import Sequence
from datetime import datetime

from xlsxwriter import Workbook

from geoml.report import answer, methods
from geoml.report.calculator import write_calculator
from geoml.report.equations import equations
from geoml.report.report_data import ReportData
from geoml.report.sheets import TITLE, WIDEST, Worksheet
from geoml.report.table import ReportTable

_SUMMARY = "Summary"
_LAST = ("Predictions", "Data")


def workbook(report: ReportData, tables: Sequence[ReportTable]) -> bytes:
    content = io.BytesIO()
    book = Workbook(content, {"in_memory": True})
    started = datetime.fromisoformat(report.info.started).replace(tzinfo=None)
    book.set_properties({"created": started})  # so that drawing it again gives the same file
    sheets: dict[str, list[ReportTable]] = {}
    for table in tables:
        if table.sheet:
            sheets.setdefault(table.sheet, []).append(table)
    _summary(Worksheet(book, _SUMMARY, report.synthetic), report, sheets.pop(_SUMMARY, []))
    if found := equations(report):
        write_calculator(Worksheet(book, "Calculator", report.synthetic), report, found)
    for name in sorted(sheets, key=lambda name: name in _LAST):
        sheet = Worksheet(book, name, report.synthetic)
        for table in sheets[name]:
            sheet.table(table, alone=len(sheets[name]) == 1)
    book.close()
    return content.getvalue()


def _summary(sheet: Worksheet, report: ReportData, tables: Sequence[ReportTable]) -> None:
    sheet.widen(0, WIDEST)
    sheet.widen(1, WIDEST)
    sheet.say(f"Predicting {report.target.label}", **TITLE)
    for text in filter(None, (*answer.sentences(report), report.info.data.source, *answer.notices(report))):
        sheet.paragraph(text)
    sheet.line += 1
    for table in tables:
        sheet.table(table, alone=False)
    sheet.say("Methods", **TITLE)
    for text in methods.paragraphs(report):
        sheet.paragraph(text)
