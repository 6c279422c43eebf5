"""A text file's bytes as UTF-8."""

import codecs
from contextlib import suppress

from geoml.data.sheet import Reading
from geoml.errors import UserError

# Left to choose among all encodings, the detector reads a Western Lœss as a Central European Lśss.
_CANDIDATES = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def as_utf8(raw: bytes, origin: str, reading: Reading) -> tuple[bytes, tuple[str, ...]]:
    """With "\\n" for every line end, and a notice if the encoding is a guess that may be wrong."""
    option = reading.option("encoding")
    not_text = UserError(f"{origin} is not text. A workbook's name must end in .xlsx, .xlsm, .xls or .ods.")
    if raw.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise not_text
    encoding = reading.encoding or _detected(raw)
    try:
        data = raw if encoding is None else raw.decode(encoding).encode()
    except LookupError:
        raise UserError(f"{option}: {encoding} is not an encoding. Try cp1252 or utf-8.") from None
    except ValueError:
        raise UserError(
            f"{origin} is not text in {encoding}. Name its encoding with {option}, e.g. cp1250."
        ) from None
    if data[:2_000].count(0) > 3:
        raise not_text
    # pandas ends a cell at a NUL, which would cut a number short.
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\0", "\ufffd".encode())
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    notice = f"{origin} was read as Windows-1252. If letters look wrong, set {option}."
    return data, (notice,) if encoding == "cp1252" and not reading.encoding else ()


def _detected(raw: bytes) -> str | None:
    """None for valid UTF-8. That is never put to the vote, which a short file with a γ in it can lose."""
    with suppress(UnicodeDecodeError):
        if b"\0" not in raw[:8] and (raw.isascii() or raw.decode()):
            return None
    from charset_normalizer import from_bytes

    best = from_bytes(raw[:32_000], cp_isolation=_CANDIDATES, threshold=10, preemptive_behaviour=False).best()
    return best.encoding if best else "utf-8"
