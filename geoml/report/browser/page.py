"""calculator.html: one file, with its script and its model inside, and no request to anywhere."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from geoml.report import answer, overview
from geoml.report.browser.export import Exporter, Fields, NotInBrowser, selected_model, specimens
from geoml.report.page import templates_in
from geoml.report.report_data import ReportData
from geoml.runs.folder import Run
from geoml.runs.synthetic import SYNTHETIC

_ENTRY = "interface/main.js"
_IMPORT = re.compile(r'^import (?:[^;]*? from )?"([^"]+)";\n', re.MULTILINE)


@cache
def script() -> str:
    """The modules as one, each after those that it imports: a page on a disk can import no file."""
    sources: dict[str, str] = {}

    def add(module: str) -> None:
        if module not in sources:
            source = files(__package__).joinpath(module).read_text(encoding="utf-8")
            folder = module.partition("/")[0]
            for imported in _IMPORT.findall(source):
                add(imported.removeprefix("../").replace("./", f"{folder}/"))
            sources[module] = _IMPORT.sub("", source)

    add(_ENTRY)
    return "\n".join(sources.values())


def known_tags() -> set[str]:
    """Of the records that the evaluator has a twin of."""
    return set(re.findall(r"^RECORDS\.(\w+) = ", script(), re.MULTILINE))


def saved_models(runs: Sequence[Run]) -> dict[str, Any]:
    """What the page's script is given. A target whose model cannot run there is named in `left_out`."""
    exporter = Exporter(known_tags())
    targets = []
    left_out = []
    for run in runs:
        name = run.metadata.data.target
        suffix = f"_{name}" if len(runs) > 1 else ""
        try:
            targets.append(
                exporter.packed(Fields(selected_model(run), suffix=suffix, specimens=specimens(run)))
            )
        except NotInBrowser:
            left_out.append(
                f"The selected model of {name} needs a plugin's Python code, which a browser cannot run. "
                "Use geoml predict with --plugin."
            )
    record = {"targets": targets, "left_out": left_out, "synthetic": any(run.synthetic for run in runs)}
    return {"record": record, "arrays": exporter.arrays()}


def calculator_page(runs: Sequence[Run], reports: Sequence[ReportData]) -> bytes:
    template = templates_in(__package__, "interface").get_template("calculator.html")
    html = template.render(
        title=overview.title(reports),
        info=reports[0].info,
        synthetic=SYNTHETIC if any(report.synthetic for report in reports) else None,
        origins=[_origin(report) for report in reports],
        saved=saved_models(runs),
        script=script(),
    )
    return html.encode()


def _origin(report: ReportData) -> dict[str, Any]:
    return {
        "target": report.target.label,
        "sentences": list(answer.sentences(report)),
        "notices": [notice for notice in answer.notices(report) if notice != SYNTHETIC],
    }
