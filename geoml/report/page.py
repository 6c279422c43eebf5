"""report.html: one file, with no script and no request to anywhere."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from geoml.report import answer, methods, overview
from geoml.report.contents import ANSWER
from geoml.report.equations import leading_equation, tied_inputs, to_html
from geoml.report.report_data import ReportData
from geoml.report.table import ReportTable
from geoml.typography import SUBSCRIPT, SUPERSCRIPT, Symbols

_SCRIPTS = {"": Markup("{}"), SUBSCRIPT: Markup("<sub>{}</sub>"), SUPERSCRIPT: Markup("<sup>{}</sup>")}


@dataclass(frozen=True)
class Picture:
    """A figure as the page holds it."""

    name: str
    caption: str
    svg: bytes
    wide: bool

    @property
    def source(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()


Item = ReportTable | Picture


@dataclass(frozen=True)
class Chapter:
    """All that the report holds of one target."""

    report: ReportData
    sections: Mapping[str, Sequence[Item]]

    @property
    def tables(self) -> list[ReportTable]:
        return [item for items in self.sections.values() for item in items if isinstance(item, ReportTable)]


def _blocks(items: Sequence[Item]) -> Iterator[tuple[str, list[Item]]]:
    """Runs of narrow figures, which stand side by side, and of all else."""
    shown = (item for item in items if isinstance(item, Picture) or item.shown)
    for narrow, run in groupby(shown, lambda item: isinstance(item, Picture) and not item.wide):
        yield "pair" if narrow else "stack", list(run)


def _typeset(text: str, symbols: Symbols) -> Markup:
    return Markup("").join(_SCRIPTS[span.script].format(span.text) for span in symbols.spans(text))


def templates_in(package: str, folder: str) -> Environment:
    """Whatever is filled in is escaped, and a name that is missing is an error."""
    return Environment(
        loader=PackageLoader(package, folder),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _template(symbols: Symbols) -> Template:
    environment = templates_in("geoml.report", "assets")
    environment.filters["typeset"] = partial(_typeset, symbols=symbols)
    environment.filters["maths"] = partial(to_html, typeset=environment.filters["typeset"])
    environment.filters["anchor"] = lambda title: re.sub(r"\W+", "-", title.lower())
    environment.tests["picture"] = lambda item: isinstance(item, Picture)
    return environment.get_template("page.html")


def page(chapters: Sequence[Chapter], failures: Sequence[str]) -> bytes:
    reports = [chapter.report for chapter in chapters]
    several = len(chapters) > 1
    columns = (column for report in reports for column in (*report.inputs, report.target))
    html = _template(Symbols(column.display for column in columns)).render(
        first=reports[0],
        title=overview.title(reports),
        overview=several and {"lead": overview.lead(reports), "tables": overview.tables(reports)},
        failures=failures,
        chapters=[
            _contents(chapter, f"target-{number}-" if several else "")
            for number, chapter in enumerate(chapters, start=1)
        ],
    )
    return html.encode()


def _contents(chapter: Chapter, prefix: str) -> dict[str, Any]:
    """`prefix` keeps its anchors apart from those of the other targets."""
    report = chapter.report
    blocks = {title: list(_blocks(items)) for title, items in chapter.sections.items() if title != ANSWER}
    paragraphs = methods.paragraphs(report)
    equation = leading_equation(report)
    return {
        "report": report,
        "prefix": prefix,
        "sentences": list(answer.sentences(report)),
        "key_figures": list(answer.key_figures(report)),
        "notices": answer.client_notices(report),
        "equation": equation,
        "equation_error": equation and answer.error_of(report, equation.model),
        "tied_terms": equation and tied_inputs(report, equation),
        "opening": chapter.sections[ANSWER],
        "sections": {title: each for title, each in blocks.items() if each},
        "methods": paragraphs,
        "references": methods.references(paragraphs),
    }
