"""A text file's bytes as UTF-8."""

import codecs
import re

from charset_normalizer import from_bytes

from geoml.data.readers.sheet import Reading
from geoml.errors import UserError

# Left to choose among all encodings, the detector reads a Western Lœss as a Central European Lśss.
_CANDIDATES = ["utf_8", "utf_16", "utf_32", "cp1252"]


def as_utf8(raw: bytes, origin: str, reading: Reading) -> tuple[bytes, tuple[str, ...]]:
    """With a notice if the encoding is a guess that may be wrong."""
    option = reading.option("encoding")
    if raw.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{origin} is not text. A workbook's name must end in .xlsx, .xlsm, .xls or .ods.")
    encoding = reading.encoding or _detected(raw)
    try:
        data = raw if encoding == "utf_8" and not reading.encoding else raw.decode(encoding).encode()
    except LookupError:
        raise UserError(f"{option}: {encoding} is not an encoding. Try cp1252 or utf-8.") from None
    except ValueError:
        raise UserError(
            f"{origin} is not text in {encoding}. Name its encoding with {option}, e.g. cp1250."
        ) from None
    if data[:2_000].count(0) > 3:
        raise UserError(f"{origin} is not text, or is UTF-16 without its mark. Try utf-16-le for {option}.")
    # pandas ends a cell at a NUL, which would cut a number short.
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\0", "\ufffd".encode())
    if re.search(rb"\r[^\n]", data[:100_000]):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    notice = f"{origin} was read as Windows-1252. If letters look wrong, set {option}."
    return data, (notice,) if encoding == "cp1252" and not reading.encoding else ()


def _detected(raw: bytes) -> str:
    """A sample of one byte leaves only which encodings are valid, as a γd among digits looks garbled."""
    best = from_bytes(raw, 1, 1, threshold=100, cp_isolation=_CANDIDATES, preemptive_behaviour=False).best()
    return best.encoding if best else "utf-8"
