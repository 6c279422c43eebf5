"""How large a table may be."""

from geoml.errors import UserError

MIN_ROWS = 3
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000
MAX_CATEGORIES = 500
MAX_FILE_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 750_000_000


def check_bytes(origin: str, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise UserError(
            f"{origin} is too large: {what} {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} MB."
        )


def check_shape(origin: str, rows: int, columns: int) -> None:
    sizes = {
        "rows": (rows, MAX_ROWS),
        "columns": (columns, MAX_COLUMNS),
        "cells": (rows * columns, MAX_CELLS),
    }
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise UserError(f"{origin} is too large: it has {size:,} {what}, and the limit is {limit:,}.")
