"""The one way in for a user's file. Its format is known by its content, whatever its name."""

import re
from dataclasses import replace
from pathlib import Path

from geoml.data.limits import MAX_FILE_BYTES, check_bytes
from geoml.data.readers.ags import is_ags, read_ags
from geoml.data.readers.decoding import as_utf8
from geoml.data.readers.delimited import read_delimited
from geoml.data.readers.durations import with_durations
from geoml.data.readers.sheet import Reading, Sheet
from geoml.errors import UserError, nearest

_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
# How the files begin that people take for tables, and that geoml does not read.
_OTHER_FORMATS = {
    "a GEF file": rb"#\s*GEFID",
    "an AGS3 file": rb'"\*\*[A-Z?]{4,5}"',
    "a LAS log": rb"(?:#.*\n\s*)*~V",
    "a PDF": rb"%PDF-",
    "an HTML page": rb"(?i)<(?:!doctype html|html|head|meta|body|style|div|table)\b|MIME-Version:",
    "an XML file": rb"<\?xml",
    "a JSON file": rb'[\[\s]*\{\s*"[^"\n]*"\s*:',
}


def read_sheets(path: Path, reading: Reading, prefix: str = "") -> list[Sheet]:
    """One, unless `reading` names several or its columns are in several AGS4 groups.

    `prefix` says where the path was given.
    """
    raw = _read_bytes(path, prefix)
    if raw.startswith(_WORKBOOKS):
        from geoml.data.readers.workbook import read_workbook

        sheets = read_workbook(raw, path.name, reading)
    else:
        sheets = _read_text(raw, path.name, reading)
    return [with_durations(sheet) for sheet in sheets]


def _read_bytes(path: Path, prefix: str) -> bytes:
    try:
        check_bytes(path.name, path.stat().st_size, MAX_FILE_BYTES, "it has")
        with path.open("rb") as file:
            # A pipe has no size, and may have no end.
            raw = file.read() if path.is_file() else file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        close = nearest(path.name, (other.name for other in path.parent.glob("*")), cutoff=0.8)
        hint = f" Did you mean {close}?" if close else ""
        raise UserError(f"{prefix}The table {path} does not exist.{hint}") from None
    except OSError as error:
        raise UserError(f"{prefix}The table {path} cannot be read: {error.strerror}.") from None
    check_bytes(path.name, len(raw), MAX_FILE_BYTES, "it has over")
    return raw


def _read_text(raw: bytes, file: str, reading: Reading) -> list[Sheet]:
    _refuse_other_formats(raw, file)  # a PDF is no text in any encoding
    data, notices = as_utf8(raw, file, reading)
    _refuse_other_formats(data, file)
    if is_ags(data):
        sheets = read_ags(data, file, reading)
    elif len(reading.sheets) > 1:
        raise UserError(f"{file} is text, which has no sheets to name in {reading.option('sheet')}.")
    else:
        sheets = [read_delimited(data, file, reading)]
    return [replace(sheet, notices=notices) for sheet in sheets]


def _refuse_other_formats(content: bytes, file: str) -> None:
    for name, start in _OTHER_FORMATS.items():
        if re.match(start, content[:2_000].lstrip()):
            raise UserError(
                f"{file} is {name}, which geoml does not read. Export the table as CSV, xlsx or AGS4."
            )
