"""Making one target's tables and figures, in this process or in a helper. Nothing here writes a file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geoml.data.write import spreadsheet_bytes
from geoml.errors import UserError
from geoml.plugins.registry import PluginMissing
from geoml.report.answer import OWN_NOTICE
from geoml.report.appearance import Appearance, appearing
from geoml.report.canvas import ReportFigure
from geoml.report.contents import SECTIONS, SENSITIVITY, Maker, is_figure
from geoml.report.explain import Explanation
from geoml.report.page import Chapter, Item, Picture
from geoml.report.report_data import ReportData
from geoml.report.style import drawing, render
from geoml.report.table import ReportTable
from geoml.runs.folder import Run
from geoml.runs.synthetic import marked
from geoml.spec.report import ReportSettings

FIGURES = "figures"
REPORT_TABLES = "report_tables"
WITHOUT_PLUGIN = f"{OWN_NOTICE}the parts that need new predictions are left out."


class ReportOptions(NamedTuple):
    """What the user has asked of a report."""

    formats: Sequence[str]  # of the figures, besides SVG
    settings: ReportSettings | None  # in place of the run's own
    explained: str | None
    specimen: str | None
    cores: int


class MakerOutput(NamedTuple):
    """All that one maker gave."""

    items: list[Item]
    files: dict[str, bytes]  # by path within the target's folder
    failures: list[str]


class ChapterDraft:
    """The report of one target, while its parts come in."""

    def __init__(self, run: Run, options: ReportOptions) -> None:
        self.run = run
        self._formats = options.formats
        self._appearance = Appearance.of(run, options.settings)
        with appearing(self._appearance):
            self.report = ReportData(run, options.explained, options.specimen, options.cores)
        self._sections = dict(SECTIONS)
        if not self.report.inputs:
            self._sections.pop(SENSITIVITY, None)
        self.makers = [maker for makers in self._sections.values() for maker in makers]
        self.explaining = self._sections.get(SENSITIVITY, ())  # the makers that need new predictions
        self.parts: dict[Maker, MakerOutput] = {}

    def chapter(self) -> Chapter:
        """Of the parts so far."""
        sections = {
            title: [item for part in self._parts_of(makers) for item in part.items]
            for title, makers in self._sections.items()
        }
        return Chapter(self.report, sections)

    def failures(self) -> list[str]:
        return [notice for part in self._parts_of(self.makers) for notice in part.failures]

    def _parts_of(self, makers: Sequence[Maker]) -> list[MakerOutput]:
        return [self.parts[maker] for maker in makers if maker in self.parts]

    def make(self, maker: Maker) -> MakerOutput:
        part = MakerOutput([], {}, [])
        kind = "figure" if is_figure(maker) else "table"
        style = drawing() if is_figure(maker) else nullcontext()
        with appearing(self._appearance), style, noting(f"the {kind} {maker.__name__}", part.failures):
            for made in maker(self.report):
                if isinstance(made, ReportFigure):
                    with noting(f"the figure {made.name}", part.failures):
                        self._add_figure(made, part)
                elif len(made.frame):
                    self._add_table(made, part)
        return part

    def _add_figure(self, drawn: ReportFigure, part: MakerOutput) -> None:
        for extension in self._formats:
            part.files[f"{FIGURES}/{drawn.name}.{extension}"] = render(drawn.figure, extension)
        # Last, since a figure holds on to its latest renderer, and that of a PNG file holds every pixel.
        svg = render(drawn.figure, "svg")
        part.files[f"{FIGURES}/{drawn.name}.svg"] = svg
        if drawn.on_page:
            part.items.append(Picture(drawn.name, drawn.caption, svg, drawn.wide))

    def _add_table(self, table: ReportTable, part: MakerOutput) -> None:
        if table.csv:
            frame = marked(table.frame, self.report.synthetic)
            part.files[f"{REPORT_TABLES}/{table.csv}.csv"] = spreadsheet_bytes(frame)
        part.items.append(table)


class Order(NamedTuple):
    """A part for a helper to make."""

    folder: Path  # of their target
    maker: Maker
    explanation: Explanation | None  # once it is known, so that it is worked out only once


_helpers_drafts: dict[Path, ChapterDraft] = {}  # a helper serves one report, and reads each folder once


def fill_order(order: Order, options: ReportOptions) -> MakerOutput:
    if order.folder not in _helpers_drafts:
        _helpers_drafts[order.folder] = ChapterDraft(Run(order.folder), options)
    draft = _helpers_drafts[order.folder]
    if order.explanation:
        draft.report.explanation = order.explanation
    with np.errstate(all="ignore"):
        return draft.make(order.maker)


@contextmanager
def noting(what: str, failures: list[str]) -> Iterator[None]:
    try:
        yield
    except PluginMissing as error:
        failures.append(f"{WITHOUT_PLUGIN} {error}")
    except Exception as error:
        speaks_for_itself = isinstance(error, OSError | UserError)
        cause = error if speaks_for_itself else f"{type(error).__name__}: {error}"
        failures.append(f"{OWN_NOTICE}{what} could not be made ({cause}).")
