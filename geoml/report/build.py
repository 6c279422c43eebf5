"""Writing a run's report. Whatever part of it fails costs a notice, and nothing else."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from geoml.data.write import spreadsheet_bytes
from geoml.errors import UserError
from geoml.plugins.registry import PluginMissing
from geoml.report.answer import OWN_NOTICE
from geoml.report.appearance import Appearance, appearing
from geoml.report.browser.page import calculator_page
from geoml.report.canvas import ReportFigure
from geoml.report.contents import SECTIONS, SENSITIVITY, Maker
from geoml.report.files import ReportFiles
from geoml.report.latex import latex
from geoml.report.page import Chapter, Item, Picture, page
from geoml.report.report_data import ReportData
from geoml.report.style import drawing, font_notices, render
from geoml.report.table import ReportTable
from geoml.report.workbook import workbook
from geoml.runs.folder import Folder, Run
from geoml.runs.layout import REPORT_PAGE
from geoml.runs.synthetic import marked
from geoml.spec.report import ReportSettings

CALCULATOR = "calculator.html"
WORKBOOK = "report.xlsx"
LATEX = "report.tex"
WORD = "docx"
DOCUMENT = f"report.{WORD}"
FIGURES = "figures"
TABLES = "report_tables"
WITHOUT_PLUGIN = f"{OWN_NOTICE}the parts that need new predictions are left out."


def write_report(run: Folder) -> list[str]:
    """The end of a run, which no failure here may spoil. Returns a notice of each."""
    failures: list[str] = []
    with _noting("the report", failures):
        files = ReportFiles(run.path)
        failures += draw_report(run, files=files)
        failures += [
            OWN_NOTICE + notice for notice in (*files.notices(), *font_notices(settings_of(run).font))
        ]
    return failures


def settings_of(run: Folder) -> ReportSettings:
    """All targets share them."""
    return next(iter(run.targets.values())).spec.report


def draw_report(
    run: Folder,
    formats: Sequence[str] = (),
    files: ReportFiles | None = None,
    settings: ReportSettings | None = None,
    explained: str | None = None,
    specimen: str | None = None,
) -> list[str]:
    """Figures are written as SVG, and in `formats`, where `docx` asks for the Word report. Returns a
    notice of each part that failed. `settings` take the place of the run's own. `explained` and
    `specimen` choose the model and the row that Shapley values are drawn for.

    Several targets share the page, the calculator and the workbook. All other files go into each target's
    folder.
    """
    failures: list[str] = []
    files = files or ReportFiles(run.path)
    with threadpool_limits(1), np.errstate(all="ignore"):
        chapters = []
        extensions = [name for name in formats if name != WORD]
        for own in run.targets.values():
            with appearing(Appearance.of(own, settings)), drawing():
                chapters.append(
                    _chapter(own, ReportData(own, explained, specimen), extensions, files.of(own), failures)
                )
        reports = [chapter.report for chapter in chapters]
        with _noting(WORKBOOK, failures):
            files.save(WORKBOOK, workbook(chapters), _lacks_plugin(failures))
        if WORD in formats:
            from geoml.report.document import document  # python-docx, which other reports can spare

            with _noting(DOCUMENT, failures):
                files.save(DOCUMENT, document(reports, settings or settings_of(run)), _lacks_plugin(failures))
        with _noting(CALCULATOR, failures):
            files.save(
                CALCULATOR, calculator_page(list(run.targets.values()), reports), _lacks_plugin(failures)
            )
        with _noting(REPORT_PAGE, failures):
            files.save(REPORT_PAGE, page(chapters, failures), _lacks_plugin(failures))
    return failures


def _chapter(
    run: Run, report: ReportData, formats: Sequence[str], files: ReportFiles, failures: list[str]
) -> Chapter:
    _make_folders(run.path)
    sections = {
        title: [item for maker in makers for item in _items(report, maker, files, formats, failures)]
        for title, makers in SECTIONS.items()
        if report.inputs or title != SENSITIVITY
    }
    chapter = Chapter(report, sections)
    with _noting(LATEX, failures):
        files.save(LATEX, latex(report, chapter.tables), _lacks_plugin(failures))
    return chapter


def _lacks_plugin(failures: Sequence[str]) -> bool:
    return any(text.startswith(WITHOUT_PLUGIN) for text in failures)


@contextmanager
def _noting(what: str, failures: list[str]) -> Iterator[None]:
    try:
        yield
    except PluginMissing as error:
        notice = f"{WITHOUT_PLUGIN} {error}"
        if notice not in failures:
            failures.append(notice)
    except Exception as error:
        speaks_for_itself = isinstance(error, OSError | UserError)
        cause = error if speaks_for_itself else f"{type(error).__name__}: {error}"
        failures.append(f"{OWN_NOTICE}{what} could not be made ({cause}).")


def _make_folders(folder: Path) -> None:
    for place in (folder / FIGURES, folder / TABLES):
        if place.is_symlink():
            raise UserError(f"{place} is a link, and is not followed. Remove it, and draw the report again.")
        place.mkdir(exist_ok=True)


def _items(
    report: ReportData, maker: Maker, files: ReportFiles, formats: Sequence[str], failures: list[str]
) -> list[Item]:
    items: list[Item] = []
    kind = "figure" if ".figures." in maker.__module__ else "table"
    with _noting(f"the {kind} {maker.__name__}", failures):
        for made in maker(report):
            if isinstance(made, ReportFigure):
                with _noting(f"the figure {made.name}", failures):
                    picture = _save_figure(made, files, formats)
                    if made.on_page:
                        items.append(picture)
            elif len(made.frame):
                _save_csv(made, files, report.synthetic)
                items.append(made)
    return items


def _save_figure(drawn: ReportFigure, files: ReportFiles, formats: Sequence[str]) -> Picture:
    svg = _compact_svg(render(drawn.figure, "svg"))
    files.save(f"{FIGURES}/{drawn.name}.svg", svg)
    for extension in formats:
        files.save(f"{FIGURES}/{drawn.name}.{extension}", render(drawn.figure, extension))
    return Picture(drawn.name, drawn.caption, svg, drawn.wide)


def _compact_svg(svg: bytes) -> bytes:
    """A third smaller: no indents, and places to a hundredth of a point. Text is left as it is."""

    def shorten_numbers(attribute: re.Match[bytes]) -> bytes:
        return re.sub(rb"(\.\d\d)\d+", rb"\1", attribute[0]).replace(b" \n", b" ")

    def shorten_coordinates(tag: re.Match[bytes]) -> bytes:
        return re.sub(rb' [dxy]="[^"]+', shorten_numbers, tag[0])

    shortened = re.sub(rb"<(?:path|use) [^>]+", shorten_coordinates, svg)
    return re.sub(rb">\n +<", b"><", shortened)


def _save_csv(table: ReportTable, files: ReportFiles, synthetic: bool) -> None:
    if table.csv:
        files.save(f"{TABLES}/{table.csv}.csv", spreadsheet_bytes(marked(table.frame, synthetic)))
