"""report.html: one file, with no script and no request to anywhere."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from geoml.report import answer, methods
from geoml.report.contents import ANSWER
from geoml.report.equations import leading_equation, tied_inputs, to_html
from geoml.report.report_data import ReportData
from geoml.report.table import ReportTable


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


def _blocks(items: Sequence[Item]) -> Iterator[tuple[str, list[Item]]]:
    """Runs of narrow figures, which stand side by side, and of all else."""
    shown = (item for item in items if isinstance(item, Picture) or item.shown)
    for narrow, run in groupby(shown, lambda item: isinstance(item, Picture) and not item.wide):
        yield "pair" if narrow else "stack", list(run)


def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("geoml.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["maths"] = to_html
    environment.filters["anchor"] = lambda title: re.sub(r"\W+", "-", title.lower())
    environment.tests["picture"] = lambda item: isinstance(item, Picture)
    return environment.get_template("page.html")


def page(report: ReportData, sections: Mapping[str, Sequence[Item]], failures: Sequence[str]) -> bytes:
    blocks = {title: list(_blocks(items)) for title, items in sections.items() if title != ANSWER}
    paragraphs = methods.paragraphs(report)
    equation = leading_equation(report)
    html = _template().render(
        report=report,
        sentences=list(answer.sentences(report)),
        key_figures=list(answer.key_figures(report)),
        notices=[*answer.notices(report), *failures],
        equation=equation,
        equation_error=equation and answer.error_of(report, equation.model),
        tied_terms=equation and tied_inputs(report, equation),
        opening=sections[ANSWER],
        sections={title: each for title, each in blocks.items() if each},
        methods=paragraphs,
        references=methods.references(paragraphs),
    )
    return html.encode()
