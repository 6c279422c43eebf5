"""A file's sheets to one sheet with a row for each specimen."""

from collections.abc import Mapping, Sequence
from functools import partial, reduce

from geoml.data.prepare.joining import join_sheets
from geoml.data.prepare.selection import LeftOut, Selection
from geoml.data.prepare.stacking import long_form, stack_sheets
from geoml.data.readers.sheet import Reading, Sheet
from geoml.data.roles.other_rows import other_rows
from geoml.errors import UserError, listed


def select_specimens(
    sheets: Sequence[Sheet],
    reading: Reading,
    *,
    join: Sequence[str],
    series: Mapping[str, Mapping[str, str]],
    target: str,
    summaries: bool,
) -> Selection:
    """Each sheet loses its notes and, with `summaries`, its averages, before the sheets are put together."""
    cleared = [without_other_rows(sheet, reading, summaries) for sheet in sheets]
    sheet = as_one_sheet([sheet for sheet, _ in cleared], reading, join)
    if series:
        sheet = long_form(sheet, series, target)
    return Selection(sheet, [row for _, rows in cleared for row in rows])


def without_other_rows(sheet: Sheet, reading: Reading, summaries: bool) -> tuple[Sheet, list[LeftOut]]:
    blank, reasons = other_rows(sheet, reading, summaries)
    specimens = ~blank
    specimens[list(reasons)] = False
    left_out = [LeftOut(int(sheet.rows[row]), sheet.place(None, [row]), why) for row, why in reasons.items()]
    return sheet.take(specimens), left_out


def leading_sheets(sheets: Sequence[Sheet], reading: Reading) -> list[Sheet]:
    """Those that give the rows: they hold the first wanted column."""
    holders = [sheet for sheet in sheets if sheet.find(reading.wanted[0], any_unit=True)]
    if not holders or sheets[0].is_ags:
        return (holders or list(sheets))[:1]
    return holders


def as_one_sheet(sheets: Sequence[Sheet], reading: Reading, join: Sequence[str]) -> Sheet:
    """The leading sheets are stacked, and the others are joined to them."""
    holders = leading_sheets(sheets, reading)
    others = [sheet for sheet in sheets if sheet not in holders]
    if others and not join and not sheets[0].is_ags:
        raise UserError(
            f"{others[0].origin} has no column {reading.wanted[0]}, so it cannot be stacked. To join it to "
            f"{holders[0].name}, name the key in {reading.option('join')}.{_shared(holders[0], others[0])}"
        )
    return reduce(partial(join_sheets, key=join), others, stack_sheets(holders))


def _shared(first: Sheet, second: Sheet) -> str:
    names = [name for name, header in zip(first.names, first.headers, strict=True) if header.name]
    shared = [name for name in names if second.find(name)]
    return f" Both have {listed(shared, 6)}." if shared else ""
