"""Making reports for the tests, and reading them back."""

from html.parser import HTMLParser
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from studies import run_study

from geoml.report.build import draw_report
from geoml.report.contents import SECTIONS
from geoml.report.report_data import ReportData
from geoml.report.style import drawing

AWKWARD = ["<script>alert(1)</script>", "=SUM(A1:A9)", "cost $_{a$ [%]", "σ′v"]
AWKWARD_TARGET = "q_u #1 ~^\\ (kPa)"


def reported(folder, frame=None, dataset=(), **spec):
    run = run_study(folder, frame, dataset, **spec)
    assert draw_report(run) == []
    return run


class Page(HTMLParser):
    """The tags of report.html, and the words that a reader sees."""

    def __init__(self, run):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed((run.path / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data * (self.lasttag != "style")


def figure_text(file):
    return " ".join(node.text or "" for node in ElementTree.parse(file).findall(".//{*}text"))


def figures_of(run, *makers):
    """The figures of these makers, or else all."""
    every = [maker for makers in SECTIONS.values() for maker in makers if ".figures." in maker.__module__]
    report = ReportData(run)
    with drawing():
        return [drawn for maker in makers or every for drawn in maker(report)]


def layout_faults(drawn):
    """Text that leaves the figure, or that overlaps other text or another panel; and empty panels."""
    figure = drawn.figure
    with drawing():
        renderer = FigureCanvasAgg(figure).get_renderer()
        texts = [(text, None) for text in figure.texts]
        for axes in figure.axes:
            own = [*axes.get_xticklabels(), *axes.get_yticklabels(), axes.xaxis.label, axes.yaxis.label]
            own += [child for child in axes.get_children() if isinstance(child, Text)]
            texts += [(text, axes) for text in own]
        boxes = [
            (text.get_text(), text.get_window_extent(renderer).padded(-0.7), axes)
            for text, axes in texts
            if text.get_text().strip()
        ]
    faults = [
        f"{words!r} is clipped" for words, box, _ in boxes if figure.bbox.count_contains(box.corners()) < 4
    ]
    faults += [
        f"{a!r} meets {b!r}" for (a, one, _), (b, two, _) in combinations(boxes, 2) if one.overlaps(two)
    ]
    for axes in figure.axes:
        faults += [
            f"{words!r} is on a panel"
            for words, box, own in boxes
            if own is not axes and box.overlaps(axes.bbox)
        ]
        if not axes.has_data() or np.min(axes.bbox.size) / figure.dpi < 0.2:
            faults.append("a panel is empty or tiny")
    return [f"{drawn.name}: {fault}" for fault in faults]
