"""A text file's bytes as UTF-8."""

import io

from bs4.dammit import UnicodeDammit

from geoml.data.readers.sheet import Reading
from geoml.errors import UserError

_WESTERN = "windows-1252"


def as_utf8(raw: bytes, origin: str, reading: Reading) -> tuple[bytes, tuple[str, ...]]:
    """With a notice if the encoding is a guess that may be wrong."""
    option = reading.option("encoding")
    stated = [reading.encoding] if reading.encoding else []
    decoded = UnicodeDammit(raw, known_definite_encodings=stated, user_encodings=["utf-8", _WESTERN])
    text = decoded.unicode_markup or ""
    encoding = decoded.original_encoding or ""
    if stated and decoded.tried_encodings[1:]:
        raise UserError(f"{origin} is not text in {reading.encoding}. Correct {option}, e.g. to cp1250.")
    if text[:2_000].count("\0") > 3:
        raise UserError(f"{origin} is not text, or is UTF-16 without its mark. Try utf-16-le for {option}.")
    text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    # pandas ends a cell at a NUL, which would cut a number short.
    data = text.replace("\0", "\ufffd").encode()
    if stated or encoding.startswith("utf"):
        return data, ()
    return data, (f"{origin} was read as {encoding}. If letters look wrong, set {option}.",)
