"""A figure as a compact SVG file. A report has dozens, so matplotlib's two slowest steps are cut short."""

import base64
import io
import re
from functools import lru_cache
from typing import Any

import matplotlib as mpl
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from PIL import Image

_IMAGE_DPI = 220  # of crowded points, which the page must hold
_POINTS_PER_INCH = 72
_COMPRESSION = 3  # zlib's usual 6 takes half as long again, for images 7 % smaller
_NO_METADATA = dict.fromkeys(("Date", "Creator", "Format", "Type"))
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def svg_bytes(figure: Figure) -> bytes:
    text = io.StringIO()
    width, height = figure.get_size_inches()
    vectors: Any = _Renderer(  # type: ignore[no-untyped-call]
        width * _POINTS_PER_INCH, height * _POINTS_PER_INCH, text, image_dpi=_IMAGE_DPI, metadata=_NO_METADATA
    )
    own_dpi = figure.dpi
    figure.dpi = _POINTS_PER_INCH
    try:
        renderer: Any = MixedModeRenderer(figure, width, height, _IMAGE_DPI, vectors)
        figure.draw(renderer)
    finally:
        figure.dpi = own_dpi
    vectors.finalize()
    return _compact(_NOT_XML.sub(b" ", text.getvalue().encode()))


class _Renderer(RendererSVG):
    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        """matplotlib would measure the same numbers and labels again in each figure."""
        return _measured(s, prop.copy(), ismath, tuple(mpl.rcParams["font.sans-serif"]))

    def draw_image(self, gc: Any, x: float, y: float, im: Any, transform: Any = None) -> None:
        """Of crowded points. They are already clipped, and their first line of pixels is the lowest."""
        Image.fromarray(im[::-1]).save(png := io.BytesIO(), "png", compress_level=_COMPRESSION)
        height, width = (pixels * _POINTS_PER_INCH / _IMAGE_DPI for pixels in im.shape[:2])
        place = {"x": x, "y": self.height - y - height, "width": width, "height": height}
        attributes = {name: f"{points:.3f}" for name, points in place.items()}
        attributes["xlink:href"] = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
        self.writer.element("image", attrib=attributes)


@lru_cache(maxsize=4096)
def _measured(text: str, font: FontProperties, is_maths: Any, _families: tuple[str, ...]) -> Any:
    return text_to_path.get_text_width_height_descent(text, font, is_maths)


def _compact(svg: bytes) -> bytes:
    """A third smaller: no indents, and places to a hundredth of a point. Text is left as it is."""

    def shorten_numbers(attribute: re.Match[bytes]) -> bytes:
        return re.sub(rb"(?<=\.\d\d)\d+", b"", attribute[0]).replace(b" \n", b" ")

    def shorten_coordinates(tag: re.Match[bytes]) -> bytes:
        return re.sub(rb' [dxy]="[^"]+', shorten_numbers, tag[0])

    shortened = re.sub(rb"<(?:path|use) [^>]+", shorten_coordinates, svg)
    return re.sub(rb">\n +<", b"><", shortened)
