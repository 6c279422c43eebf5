"""Writing a run's report. Whatever part of it fails costs a notice, and nothing else."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import filterfalse
from pathlib import Path

import numpy as np

from geoml.engine.helpers import Helpers
from geoml.engine.threads import one_thread
from geoml.errors import UserError
from geoml.report.answer import OWN_NOTICE
from geoml.report.browser.page import calculator_page
from geoml.report.contents import SLOW_TABLES, Maker, is_figure
from geoml.report.files import ReportFiles
from geoml.report.latex import latex
from geoml.report.page import page
from geoml.report.parts import (
    FIGURES,
    REPORT_TABLES,
    WITHOUT_PLUGIN,
    ChapterDraft,
    Order,
    ReportOptions,
    fill_order,
    noting,
)
from geoml.report.style import font_notices
from geoml.report.workbook import workbook
from geoml.runs.folder import Folder
from geoml.runs.layout import REPORT_PAGE
from geoml.spec.report import ReportSettings

CALCULATOR = "calculator.html"
WORKBOOK = "report.xlsx"
LATEX = "report.tex"
WORD = "docx"
DOCUMENT = f"report.{WORD}"
_HELPERS_A_TARGET = 3  # with these the figures are ready before the tables and the workbook


def write_report(run: Folder, cores: int = 1) -> list[str]:
    """The end of a run, which no failure here may spoil. Returns a notice of each."""
    failures: list[str] = []
    with noting("the report", failures):
        files = ReportFiles(run.path)
        failures += draw_report(run, files=files, cores=cores)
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
    cores: int = 1,
) -> list[str]:
    """Figures are written as SVG, and in `formats`, where `docx` asks for the Word report. Returns a
    notice of each part that failed. `settings` take the place of the run's own. `explained` and
    `specimen` choose the model and the row that Shapley values are drawn for.

    Several targets share the page, the calculator and the workbook. All other files go into each target's
    folder.
    """
    files = files or ReportFiles(run.path)
    options = ReportOptions([name for name in formats if name != WORD], settings, explained, specimen, cores)
    failures: list[str] = []
    with one_thread(), np.errstate(all="ignore"):
        drafts = [ChapterDraft(own, options) for own in run.targets.values()]
        for draft in drafts:
            _make_folders(draft.run.path)
        reports = [draft.report for draft in drafts]
        helper_count = min(cores - 1, _HELPERS_A_TARGET * len(drafts))
        with closing(Helpers(fill_order, options, helper_count)) as helpers:
            # They draw figures while this process makes the tables, and all that needs no more than those.
            _make_tables(drafts, helpers)
            failures += [notice for draft in drafts for notice in draft.failures()]
            with noting(WORKBOOK, failures):
                content = workbook([draft.chapter() for draft in drafts])
                files.save(WORKBOOK, content, _lacks_plugin(failures))
            if WORD in formats:
                from geoml.report.document import document  # python-docx, which other reports can spare

                with noting(DOCUMENT, failures):
                    content = document(reports, settings or settings_of(run))
                    files.save(DOCUMENT, content, _lacks_plugin(failures))
            with noting(CALCULATOR, failures):
                content = calculator_page([draft.run for draft in drafts], reports)
                files.save(CALCULATOR, content, _lacks_plugin(failures))
            for draft in drafts:
                _save_tables(draft, files.of(draft.run), failures)
            _gather_figures(drafts, helpers)
        for draft in drafts:
            failures += draft.failures()
            _save_parts(draft, filter(is_figure, draft.makers), files.of(draft.run), failures)
        failures = list(dict.fromkeys(failures))
        with noting(REPORT_PAGE, failures):
            content = page([draft.chapter() for draft in drafts], failures)
            files.save(REPORT_PAGE, content, _lacks_plugin(failures))
    return failures


def _make_tables(drafts: Sequence[ChapterDraft], helpers: Helpers) -> None:
    """And offers the helpers the slow ones, and each figure as soon as it needs no more predictions."""

    def offer(draft: ChapterDraft, makers: Iterable[Maker]) -> None:
        for maker in makers:
            helpers.offer((draft, maker), Order(draft.run.path, maker, draft.report.finished_explanation))

    for draft in drafts:
        offer(draft, [maker for maker in draft.makers if maker in SLOW_TABLES])
        offer(draft, [maker for maker in filter(is_figure, draft.makers) if maker not in draft.explaining])
    for draft in drafts:
        for maker in sorted(filterfalse(is_figure, draft.makers), key=lambda maker: maker in SLOW_TABLES):
            _gather(draft, maker, helpers)
        if draft.report.finished_explanation:
            offer(draft, filter(is_figure, draft.explaining))


def _gather_figures(drafts: Sequence[ChapterDraft], helpers: Helpers) -> None:
    """Those that are not ready are drawn here, from the last back, until they meet the helpers' own."""
    wanted = [(draft, maker) for draft in drafts for maker in draft.makers]
    for draft, maker in reversed(dict.fromkeys([*helpers.offered, *wanted])):
        if is_figure(maker):
            _gather(draft, maker, helpers)


def _gather(draft: ChapterDraft, maker: Maker, helpers: Helpers) -> None:
    made = helpers.answer((draft, maker))
    # A helper may lack what this process has, such as memory or the user's plugin.
    draft.parts[maker] = made if made and not made.failures else draft.make(maker)


def _save_tables(draft: ChapterDraft, files: ReportFiles, failures: list[str]) -> None:
    _save_parts(draft, filterfalse(is_figure, draft.makers), files, failures)
    with noting(LATEX, failures):
        files.save(LATEX, latex(draft.report, draft.chapter().tables), _lacks_plugin(failures))


def _save_parts(
    draft: ChapterDraft, makers: Iterable[Maker], files: ReportFiles, failures: list[str]
) -> None:
    for maker in makers:
        for member, content in draft.parts[maker].files.items():
            with noting(member, failures):
                files.save(member, content)


def _lacks_plugin(failures: Sequence[str]) -> bool:
    return any(text.startswith(WITHOUT_PLUGIN) for text in failures)


def _make_folders(folder: Path) -> None:
    for place in (folder / FIGURES, folder / REPORT_TABLES):
        if place.is_symlink():
            raise UserError(f"{place} is a link, and is not followed. Remove it, and draw the report again.")
        place.mkdir(exist_ok=True)
