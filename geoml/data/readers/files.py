"""The one way in for a user's file."""

from pathlib import Path

from geoml.data.limits import MAX_FILE_BYTES, check_bytes
from geoml.data.readers.delimited import read_delimited
from geoml.data.readers.sheet import Reading, Sheet
from geoml.errors import UserError, nearest

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_sheet(path: Path, reading: Reading, prefix: str = "") -> Sheet:
    """`prefix` says where the path was given."""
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
    if path.suffix.lower() in WORKBOOKS:
        from geoml.data.readers.workbook import read_workbook

        return read_workbook(raw, path.name, reading)
    if raw.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{path.name} is not text. A workbook's name must end in .xlsx, .xlsm, .xls or .ods.")
    return read_delimited(raw, path.name, reading)
