"""Columns beside columns: another sheet's, matched by a key. The first sheet's rows stay as they are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.data.parsing.cells import Cells, label_key, text_of
from geoml.data.parsing.numbers import read_numbers
from geoml.data.prepare.stacking import shared_notation, shared_origins
from geoml.data.readers.ags import SAMPLE_DEPTH, SAMPLE_KEY, SPECIMEN, SPECIMEN_DEPTH
from geoml.data.readers.sheet import NO_COLUMN, Addresses, Sheet
from geoml.errors import UserError, listed

UNMATCHED = -1
_KeyCells = tuple[str, ...]


def join_sheets(main: Sheet, other: Sheet, key: Sequence[str]) -> Sheet:
    """A row without a partner gets blanks. AGS4 groups need no `key`: they are joined by sample."""
    key = key or _ags_key(main, other)
    partners = partner_rows(main, other, key)
    if (partners == UNMATCHED).all():
        raise UserError(f"No row of {other.origin} has the {listed(key)} of a row of {main.origin}.")
    key_columns = _key_columns(other, key)
    added = [
        index
        for index, name in enumerate(other.names)
        # An AGS4 group repeats the specimen's own fields.
        if not (index in key_columns or other.is_void(index) or (main.is_ags and name in main.names))
    ]
    extra = other.pick(added)
    headers = [
        replace(header, name=f"{other.name} {header.name}") if main.find(header.name) else header
        for header in extra.headers
    ]
    origins, (own_cells, extra_cells) = shared_origins([main, extra])
    extra_cells = extra_cells[:, partners]
    extra_cells[:, partners == UNMATCHED] = own_cells[0, partners == UNMATCHED]
    extra_cells[:, partners == UNMATCHED, 1] = NO_COLUMN
    return replace(
        main,
        headers=[*main.headers, *headers],
        columns=[*main.columns, *(_at(cells, partners) for cells in extra.columns)],
        notation=shared_notation([main, other]),
        notices=(*main.notices, *_notices(main, other, partners, key)),
        moved=Addresses(origins, np.concatenate([own_cells, extra_cells])),
    )


def partner_rows(main: Sheet, other: Sheet, key: Sequence[str] = ()) -> Ints:
    """For each row of `main`, the position of its row in `other`, or UNMATCHED."""
    key = key or _ags_key(main, other)
    candidates = defaultdict(list)
    for position, value in enumerate(_keys(other, key)):
        if any(value):
            candidates[value].append(position)
    found = [candidates.get(value, []) for value in _keys(main, key)]
    if main.is_ags and SPECIMEN in other.names:
        found = _nearest_specimens(main, other, found)
    for rows in found:
        _require_agreement(other, rows, key)
    return np.array([rows[0] if rows else UNMATCHED for rows in found], np.intp)


def _ags_key(main: Sheet, other: Sheet) -> list[str]:
    key = [name for name in SAMPLE_KEY if name in main.names and name in other.names]
    if not key:
        raise UserError(f"{other.origin} has no location or sample by which to join it to {main.name}.")
    return key


def _key_columns(sheet: Sheet, key: Sequence[str]) -> list[int]:
    return [sheet.find_one(name, f"The key {name}") for name in key]


def _keys(sheet: Sheet, key: Sequence[str]) -> list[_KeyCells]:
    columns = [
        _numbers(sheet, SAMPLE_DEPTH) if sheet.names[index] == SAMPLE_DEPTH else sheet.columns[index]
        for index in _key_columns(sheet, key)
    ]
    return list(zip(*([label_key(text_of(cell)) for cell in cells] for cells in columns), strict=True))


def _numbers(sheet: Sheet, name: str) -> Floats:
    if name not in sheet.names:
        return np.full(len(sheet.rows), np.nan)
    return read_numbers(sheet.columns[sheet.names.index(name)], sheet.notation, None).values


def _nearest_specimens(main: Sheet, other: Sheet, found: list[list[int]]) -> list[list[int]]:
    """Of a sample's specimens the same one, or else the nearest in depth, or else the first."""
    theirs = _keys(other, [SPECIMEN])
    ours = _keys(main, [SPECIMEN]) if SPECIMEN in main.names else [("",)] * len(found)
    their_depths = _numbers(other, SPECIMEN_DEPTH)
    identities = list(zip(theirs, map(text_of, their_depths), strict=True))
    chosen = []
    for rows, specimen, depth in zip(found, ours, _numbers(main, SPECIMEN_DEPTH), strict=True):
        gaps = np.nan_to_num(np.abs(their_depths[rows] - depth), nan=np.inf)
        ranked = sorted((theirs[row] != specimen, gap, row) for row, gap in zip(rows, gaps, strict=True))
        nearest = [row for _, _, row in ranked[:1]]
        # Further lines of that very specimen are kept, to be refused if they differ.
        same = [row for row in rows if row not in nearest and identities[row] == identities[nearest[0]]]
        chosen.append(nearest + same)
    return chosen


def _require_agreement(sheet: Sheet, rows: list[int], key: Sequence[str]) -> None:
    """Rows that repeat a key would multiply the specimens, unless they say the same."""
    if len(rows) < 2:
        return
    for name, cells in zip(sheet.names, sheet.columns, strict=True):
        if len({text_of(cell) for cell in cells[rows]}) > 1:
            raise UserError(
                f"{sheet.place(None, rows)} have the same {listed(key)} but differ in {name}, so it is open "
                "which of them to join. Keep one, or add a column that tells them apart to the key."
            )


def _at(cells: Cells, partners: Ints) -> Cells:
    taken = cells[partners] if cells.dtype == object else cells[partners].astype(float)
    taken[partners == UNMATCHED] = np.nan
    return taken


def _notices(main: Sheet, other: Sheet, partners: Ints, key: Sequence[str]) -> list[str]:
    notices = []
    if lonely := np.flatnonzero(partners == UNMATCHED).tolist():
        notices.append(
            f"{len(lonely):,} of the {len(partners):,} rows have no partner in {other.name}, "
            f"so its columns are blank there: {main.place(None, lonely, most=3)}."
        )
    known = set(_keys(main, key))
    theirs = _keys(other, key)
    unused = [position for position, value in enumerate(theirs) if value not in known or not any(value)]
    if unused and not main.is_ags:  # there, most samples have only some of the tests
        notices.append(f"{other.place(None, unused, most=3)}: no row of {main.name} has that {listed(key)}.")
    matched = [value for value in theirs if value in known]
    if main.is_ags and len(set(matched)) < len(matched):
        notices.append(f"{other.name} has several specimens of one sample. The nearest in depth was joined.")
    return notices
