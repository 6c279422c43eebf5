"""The one visual style of every figure, and its file's content.

with drawing():
    figure = Figure(figsize=(COLUMN, 2.6))
    ...
    content = render(figure, "svg")
"""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from geoml.report.palette import INK, MUTED, PALETTE, RULE, WARNING

# A journal's column and its full text width, in inches.
COLUMN = 3.5
PAGE = 7.2
FONT = "DejaVu Sans"
# Sizes of text, in points.
TITLE_SIZE = 8.5
FONT_SIZE = 7.5
TICK_SIZE = 7
SMALL = 6.5
FORMATS = ("svg", "png", "pdf")

Style = dict[str, Any]  # matplotlib's properties of a line or its markers

_DPI = {"svg": 220, "png": 300, "pdf": 300}  # in vector files, of crowded points only
_UNDATED: dict[str, dict[str, Any]] = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "png": {"Software": None},
    "pdf": {"CreationDate": None, "Creator": None},
}
# matplotlib's own font has no Chinese, Japanese or Korean.
_OTHER_SCRIPTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


@cache
def _settings() -> dict[Any, Any]:
    installed = {font.name for font in fontManager.ttflist}
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if not key.startswith("backend")}
    ticks = {
        "color": MUTED,
        "labelcolor": INK,
        "labelsize": TICK_SIZE,
        "major.size": 2.5,
        "major.width": 0.6,
        "major.pad": 2,
    }
    return {
        **defaults,
        **{f"{axis}tick.{key}": value for axis in "xy" for key, value in ticks.items()},
        # Users' text is never mathematics, and stays text in an SVG file.
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "geoml",
        "pdf.fonttype": 42,
        "font.family": ["sans-serif", *(name for name in _OTHER_SCRIPTS if name in installed)],
        "font.sans-serif": [FONT, "Arial"],
        "font.size": FONT_SIZE,
        "text.color": INK,
        "text.hinting": "none",
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.edgecolor": MUTED,
        "axes.labelcolor": INK,
        "axes.labelpad": 3,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.titlesize": 8,
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.titley": 1.0,
        "axes.formatter.useoffset": False,
        "axes.formatter.limits": (-4, 6),
        "grid.color": RULE,
        "grid.linewidth": 0.5,
        "lines.linewidth": 1.2,
        "lines.markersize": 3.5,
        "patch.linewidth": 0.6,
        "legend.frameon": False,
        "legend.fontsize": SMALL,
    }


@contextmanager
def drawing() -> Iterator[None]:
    """Make and save figures inside this. The user's own matplotlib settings have no effect here."""
    with mpl.rc_context(_settings()), warnings.catch_warnings():
        # An SVG file's text is set by its viewer, which has more fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def mark_synthetic(figure: Figure) -> None:
    """Say so in the top right corner, where a layout must leave 0.15 inches."""
    width, height = figure.get_size_inches()
    figure.text(
        1 - 0.06 / width,
        1 - 0.04 / height,
        "Synthetic data",
        ha="right",
        va="top",
        size=SMALL,
        color=WARNING,
    )


def render(figure: Figure, extension: str) -> bytes:
    """The file's content, in one of `FORMATS`. The same figure gives the same bytes."""
    content = io.BytesIO()
    figure.savefig(content, format=extension, dpi=_DPI[extension], metadata=_UNDATED[extension])
    if extension == "svg":
        return _NOT_XML.sub(b" ", content.getvalue())
    return content.getvalue()
