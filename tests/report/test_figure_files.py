"""The quick ways of drawing and saving a figure, against matplotlib's plain ones."""

import base64
import io
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from fontTools.ttLib import TTFont
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager
from PIL import Image

from geoml.report.palette import INK, MUTED, RULE
from geoml.report.rulers import RuledAxes
from geoml.report.style import FONT, TICK_SIZE, drawing, render


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(mpl, "get_cachedir", lambda: str(tmp_path))
    with drawing():
        yield tmp_path / "geoml"


def pixels(content):
    return np.asarray(Image.open(io.BytesIO(content)))


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_rulers_look_like_the_axes_of_matplotlib(scale):
    def picture(axes_class):
        figure = Figure(figsize=(2, 2))
        axes = figure.add_axes((0.3, 0.2, 0.6, 0.7), axes_class=axes_class, xscale=scale)
        axes.tick_params(color=MUTED, labelcolor=INK, labelsize=TICK_SIZE, length=2.5, width=0.6, pad=2)
        axes.plot([1, 90], [0, 1])
        axes.minorticks_off()
        axes.set_xticks([1, 30, 100, 500], ["1", "a\nb", "100", "hidden"])
        axes.set_xlim(1, 100)
        axes.set_yticks([-0.5, 0, 0.75])
        axes.invert_yaxis()
        axes.grid(color=RULE, linewidth=0.5)
        return pixels(render(figure, "png"))

    assert np.array_equal(picture(RuledAxes), picture(Axes))


def lettered(words):
    figure = Figure(figsize=(2, 1))
    figure.text(0.1, 0.6, words, parse_math=True)
    figure.text(0.1, 0.2, "AVATAR office", weight="bold")
    return figure


def test_an_svg_file_has_its_text_and_images_where_matplotlib_puts_them():
    figure = lettered("Tau, Wa.\nfit −3")
    figure.texts[0].set_horizontalalignment("center")
    figure.add_axes((0, 0, 1, 1), axes_class=RuledAxes).plot([0, 1, 3], [0, 2, 1], "^", rasterized=True)
    figure.savefig(plain := io.BytesIO(), format="svg", dpi=220)
    expected, found = map(ElementTree.fromstring, (plain.getvalue(), render(figure, "svg")))
    assert [text.attrib for text in found.findall(".//{*}text")] == [
        text.attrib for text in expected.findall(".//{*}text")
    ]
    flipped, upright = (root.find(".//{*}image") for root in (expected, found))
    source = "{http://www.w3.org/1999/xlink}href"
    theirs, ours = (pixels(base64.b64decode(each.get(source).split(",")[1])) for each in (flipped, upright))
    assert np.array_equal(ours, theirs[::-1])
    for name, sign in {"x": 1, "y": -1, "width": 1, "height": 1}.items():
        assert float(upright.get(name)) == pytest.approx(sign * float(flipped.get(name)), abs=0.001)


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs Poppler")
@pytest.mark.parametrize(
    "words",
    [
        "Tau, Wa.\nfit −3",
        "σ$_{v0}$ (kN/m³)",
        "R$_{c'}$ q$^{*}$",
        "Re\u0301sistance",
        "Прочность سلام",
        "強度 q",
    ],
)
def test_a_small_font_sets_the_text_as_the_whole_one_does(words, cache):
    def picture(pdf):
        return pixels(subprocess.run(["pdftoppm", "-png"], input=pdf, capture_output=True, check=True).stdout)

    lettered(words).savefig(plain := io.BytesIO(), format="pdf")
    quick = render(lettered(words), "pdf")
    assert any(cache.iterdir())
    assert b"/CIDFontType2" in quick and b"/Type3" not in quick
    assert np.array_equal(picture(quick), picture(plain.getvalue()))
    assert render(lettered(words), "pdf") == quick


def test_a_font_with_only_macintosh_names_keeps_its_name(tmp_path):
    with TTFont(findfont(FONT)) as font:
        font["name"].removeNames(platformID=3)
        font.save(tmp_path / "mac.ttf")
    figure = Figure()
    figure.text(0, 0, "q", font=tmp_path / "mac.ttf")
    assert b"\n/DejaVuSans" in render(figure, "eps")


def test_an_eps_file_in_an_otf_font_opens():
    files = sorted(font.fname for font in fontManager.ttflist if font.fname.endswith(".otf"))
    if not files or not shutil.which("gs"):
        pytest.skip("needs Ghostscript and an OTF font")
    figure = Figure()
    figure.text(0, 0, "q", font=Path(files[0]))
    subprocess.run(["gs", "-q", "-sDEVICE=nullpage", "-"], input=render(figure, "eps"), check=True)


def test_fonts_are_embedded_without_a_cache_too(cache):
    cache.write_text("a file where the folder should be")
    assert b"/CIDFontType2" in render(lettered("q"), "pdf")


def test_an_eps_file_hides_nothing_behind_an_image_and_changes_no_other_file():
    figure = lettered("q")
    axes = figure.add_axes((0, 0, 1, 1), axes_class=RuledAxes)
    axes.fill_between([0, 1], 0, 1, color="navy", alpha=0.3)
    axes.plot([0, 1], [0, 1], "o", rasterized=True)
    before = [render(figure, extension) for extension in ("png", "pdf")]
    eps = render(figure, "eps")
    assert b"/FontType 42" in eps and b"colorimage" not in eps
    assert [render(figure, extension) for extension in ("png", "pdf")] == before
