"""report.xlsx: the answer, the equations as live formulas, and every table."""

import io
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from xlsxwriter import Workbook

from geoml.report import answer, methods, overview
from geoml.report.calculator import write_calculator
from geoml.report.equations import equations
from geoml.report.page import Chapter
from geoml.report.palette import colour
from geoml.report.report_data import ReportData
from geoml.report.sheets import TITLE, WIDEST, Worksheet
from geoml.report.table import ReportTable

_SUMMARY = "Summary"
_LAST = ("Predictions", "Data")
_LONGEST_SHEET_NAME = 31  # Excel's limit
_LONGEST_PREFIX = 9


def workbook(chapters: Sequence[Chapter]) -> bytes:
    content = io.BytesIO()
    book = Workbook(content, {"in_memory": True})
    first = chapters[0].report
    started = datetime.fromisoformat(first.info.started).replace(tzinfo=None)
    book.set_properties({"created": started})  # so that drawing it again gives the same file
    if len(chapters) == 1:
        _add_sheets(book, chapters[0], "")
    else:
        _add_targets(book, chapters)
    book.close()
    return content.getvalue()


def _add_targets(book: Any, chapters: Sequence[Chapter]) -> None:
    """An overview that links to every sheet. Each target's sheets have its name in front, and its colour."""
    reports = [chapter.report for chapter in chapters]
    contents = Worksheet(book, overview.SHEET, reports[0].synthetic)
    contents.say(f"Predicting {overview.title(reports)}", **TITLE)
    contents.say(overview.lead(reports))
    contents.line += 1
    for table in overview.tables(reports):
        contents.table(table, alone=False)
    contents.say("Sheets", **TITLE)
    for index, chapter in enumerate(chapters):
        target = chapter.report.target
        short = re.sub(r"\W+", " ", target.name)[:_LONGEST_PREFIX].strip()
        contents.put(contents.line, index, target.label, bold=True)
        sheets = _add_sheets(book, chapter, f"{index + 1} {short} - ")
        for line, (name, sheet) in enumerate(sheets.items(), start=contents.line + 1):
            sheet.cells.set_tab_color(colour(index))
            contents.cells.write_url(line, index, f"internal:'{sheet.cells.name}'!A1", string=name)
            contents.widen(index, max(len(name), len(target.label)))


def _add_sheets(book: Any, chapter: Chapter, prefix: str) -> dict[str, Worksheet]:
    report = chapter.report
    added = {}

    def new_sheet(name: str) -> Worksheet:
        added[name] = Worksheet(book, f"{prefix}{name}"[:_LONGEST_SHEET_NAME], report.synthetic)
        return added[name]

    sheets: dict[str, list[ReportTable]] = {}
    for table in chapter.tables:
        if table.sheet:
            sheets.setdefault(table.sheet, []).append(table)
    _summary(new_sheet(_SUMMARY), report, sheets.pop(_SUMMARY, []))
    if found := equations(report):
        write_calculator(new_sheet, report, found)
    for name in sorted(sheets, key=lambda name: name in _LAST):
        sheet = new_sheet(name)
        for table in sheets[name]:
            sheet.table(table, alone=len(sheets[name]) == 1)
    return added


def _summary(sheet: Worksheet, report: ReportData, tables: Sequence[ReportTable]) -> None:
    sheet.widen(0, WIDEST)
    sheet.widen(1, WIDEST)
    sheet.say(f"Predicting {report.target.label}", **TITLE)
    for text in filter(
        None, (*answer.sentences(report), report.info.data.source, *answer.client_notices(report))
    ):
        sheet.paragraph(text)
    sheet.line += 1
    for table in tables:
        sheet.table(table, alone=False)
    sheet.say("Methods", **TITLE)
    for text in methods.paragraphs(report):
        sheet.paragraph(text)
