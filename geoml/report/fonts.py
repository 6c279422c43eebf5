"""Fonts cut down to the characters that a figure uses, for the formats that embed them.

For every PDF or EPS file, matplotlib reads the whole font again, and for EPS it also measures each of its
thousands of glyphs. That takes up to a second. A font that holds little more than ASCII gives the same
picture, is embedded as TrueType all the same, and serves most figures of a report.
"""

import hashlib
import io
import logging
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import matplotlib as mpl
from fontTools import subset
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.text import Text

from geoml.files import write_whole
from geoml.version import __version__

_ASCII = "".join(map(chr, range(ord(" "), ord("~") + 1)))
_IN_SCRIPTS = "−′∗"  # which matplotlib sets for - ' and * in a subscript or a superscript
_USUAL = frozenset(_ASCII + _IN_SCRIPTS + "–±×²³…")
# A font may have only Macintosh names, and an EPS file tells its fonts apart by name.
_EVERY_NAME = {"name_IDs": ["*"], "name_languages": ["*"], "name_legacy": True}


@contextmanager
def small_fonts(figure: Figure) -> Iterator[None]:
    """A font that lacks one of its characters stays whole, since matplotlib must then look in others."""
    texts_by_font = defaultdict(list)
    for text in set(figure.findobj(Text)):
        texts_by_font[findfont(text.get_fontproperties())].append(text)
    changed = []
    for font, texts in texts_by_font.items():
        words = "".join(text.get_text() for text in texts).replace("\n", "")
        used = set(words + unicodedata.normalize("NFC", words))  # a letter and its accent are set as one
        if all(get_font(font).get_char_index(ord(character)) for character in used):
            with suppress(OSError):  # such as a full disk: the whole font is only slower
                file = _cut_down(font, "".join(sorted(_USUAL | used)))
                for text in texts:
                    text.get_fontproperties().set_file(file)
                changed += texts
    try:
        yield
    finally:
        for text in changed:
            text.get_fontproperties().set_file(None)


def _cut_down(font: str, characters: str) -> Path:
    """matplotlib reads fonts only from files, and keeps them open. So they are kept in its own cache."""
    face = getattr(font, "face_index", 0)  # within a collection, since matplotlib 3.11
    source = Path(font)
    identity = repr((__version__, str(source), source.stat().st_mtime, face, characters))
    name = hashlib.sha256(identity.encode()).hexdigest()
    file = Path(mpl.get_cachedir()) / "geoml" / f"{name}.ttf"
    if file.is_file():
        return file
    logging.getLogger("fontTools.subset").setLevel(logging.ERROR)  # it warns of each table that it drops
    options = subset.Options(font_number=face, glyph_names=True, legacy_kern=True, **_EVERY_NAME)
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=characters)
    content = io.BytesIO()
    with subset.load_font(source, options) as whole:
        subsetter.subset(whole)
        whole.save(content)
    file.parent.mkdir(exist_ok=True)
    if not file.is_file():  # a helper may have been quicker, and Windows cannot replace a file in use
        write_whole(file, content.getvalue())
    return file
