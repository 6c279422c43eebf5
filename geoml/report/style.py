"""The one visual style of every figure, and its file's content.

with drawing():
    figure = Figure(figsize=(COLUMN, 2.6))
    ...
    content = render(figure, "svg")
"""

import io
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.artist import Artist
from matplotlib.collections import Collection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager
from matplotlib.text import Text
from PIL import Image

from geoml.report.appearance import appearance
from geoml.report.palette import INK, MUTED, WARNING, palette
from geoml.report.svg import svg_bytes
from geoml.spec.report import ReportSettings

# A journal's column and its full text width, in inches.
COLUMN = 3.5
PAGE = 7.2
FONT = "DejaVu Sans"
# Sizes of text, in points, before `magnification`.
TITLE_SIZE = 8.5
FONT_SIZE = ReportSettings().font_size
TICK_SIZE = 7
SMALL = 6.5
FORMATS = ("svg", "png", "pdf", "tiff", "tif", "eps")

Style = dict[str, Any]  # matplotlib's properties of a line or its markers

_EMBEDDING_FONTS = ("pdf", "eps")
_MM_PER_INCH = 25.4
_UNDATED: dict[str, dict[str, Any]] = {
    "png": {"Software": None},
    "pdf": {"CreationDate": None, "Creator": None},
    "eps": {},
}
# matplotlib's own font has no Chinese, Japanese or Korean.
_OTHER_SCRIPTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")


def magnification() -> float:
    """A figure is laid out for the usual sizes of text, and then enlarged by this to those asked for."""
    return appearance().settings.font_size / FONT_SIZE


def printed_width(width: float) -> float:
    """In inches, of a figure that is designed for `width`: a column's or a page's, as asked for."""
    settings = appearance().settings
    if width == COLUMN:
        return settings.column_width / _MM_PER_INCH
    return width / PAGE * settings.page_width / _MM_PER_INCH


def font_notices(font: str | None) -> list[str]:
    if font is None or font.lower() in {each.name.lower() for each in fontManager.ttflist}:
        return []
    return [f"The font {font} is not installed. SVG files ask for it, but all others are set in {FONT}."]


@cache
def _settings(font: str, colours: tuple[str, ...]) -> dict[Any, Any]:
    installed = {each.name for each in fontManager.ttflist}
    fallbacks = [name for name in (FONT, *_OTHER_SCRIPTS) if name in installed and name != font]
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if not key.startswith("backend")}
    return {
        **defaults,
        # Users' text is never mathematics, and stays text in an SVG file.
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "geoml",
        "pdf.fonttype": 42,
        # The first that is installed sets the text, and the fallbacks any character that it lacks.
        "font.family": ["sans-serif", *fallbacks],
        "font.sans-serif": list(dict.fromkeys([font, FONT, "Arial"])),
        "mathtext.default": "regular",
        "font.size": FONT_SIZE,
        "text.color": INK,
        "text.hinting": "none",
        "axes.prop_cycle": cycler(color=colours),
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
        "lines.linewidth": 1.2,
        "lines.markersize": 3.5,
        "patch.linewidth": 0.6,
        "legend.frameon": False,
        "legend.fontsize": SMALL,
    }


@contextmanager
def drawing() -> Iterator[None]:
    """Make and save figures inside this. The user's own matplotlib settings have no effect here."""
    font = appearance().settings.font or FONT
    with mpl.rc_context(_settings(font, palette())), warnings.catch_warnings():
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
    dpi = appearance().settings.dpi
    match extension:
        case "svg":
            return svg_bytes(figure)
        case "eps":
            with _opaque(figure), mpl.rc_context({"ps.fonttype": _eps_font_type(figure)}):
                return re.sub(rb"%%CreationDate: .*\n", b"", _saved(figure, "eps", dpi), count=1)
        case "tiff" | "tif":  # as journals take it: compressed, and without transparency
            content = io.BytesIO()
            picture = Image.open(io.BytesIO(_saved(figure, "png", dpi))).convert("RGB")
            picture.save(content, "TIFF", compression="tiff_lzw", dpi=(dpi, dpi))
            return content.getvalue()
    return _saved(figure, extension, dpi)


def _saved(figure: Figure, extension: str, dpi: int) -> bytes:
    content = io.BytesIO()
    with ExitStack() as stack:
        if extension in _EMBEDDING_FONTS:
            from geoml.report.fonts import small_fonts  # fontTools, which other formats can spare

            stack.enter_context(small_fonts(figure))
        figure.savefig(content, format=extension, dpi=dpi, metadata=_UNDATED[extension])
    return content.getvalue()


def _eps_font_type(figure: Figure) -> int:
    """Type 42 holds only TrueType outlines. With those of an OTF font in it, the file would not open."""
    files = {findfont(text.get_fontproperties()) for text in figure.findobj(Text)}
    return 3 if any(file.lower().endswith(".otf") for file in files) else 42


@contextmanager
def _opaque(figure: Figure) -> Iterator[None]:
    """PostScript has no transparency, so a band takes the colour that it shows on white. Dots turn solid.

    Crowded dots stay vectors, since their image would hide all that lies beneath it.
    """
    logging.getLogger("matplotlib.backends.backend_ps").setLevel(logging.ERROR)
    with ExitStack() as undoing:
        for image in figure.findobj(Artist.get_rasterized):
            undoing.callback(image.set_rasterized, True)
            image.set_rasterized(False)
        for area in figure.findobj(Collection):
            if isinstance(alpha := area.get_alpha(), float):
                faces, edges = area.get_facecolor(), area.get_edgecolor()
                undoing.callback(area.set, alpha=alpha, facecolor=faces, edgecolor=edges)
                on_white = 1 - alpha * (1 - to_rgba_array(faces)[:, :3])
                area.set(alpha=None, facecolor=on_white, edgecolor=on_white)
        yield
