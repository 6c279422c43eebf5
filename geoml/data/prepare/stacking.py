"""Rows under rows: sheets with the same columns, and the wide columns of one target."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from geoml.arrays import Ints
from geoml.data.limits import check_shape
from geoml.data.parsing.cells import Cells
from geoml.data.parsing.names import Header
from geoml.data.parsing.numbers import Notation
from geoml.data.parsing.units import same_unit
from geoml.data.prepare.replacing import number_or_text
from geoml.data.readers.sheet import NO_COLUMN, Addresses, Sheet
from geoml.errors import UserError, listed

SHEET_COLUMN = "Sheet"


def stack_sheets(sheets: Sequence[Sheet]) -> Sheet:
    """With a further column that names each row's sheet."""
    if len(sheets) == 1:
        return sheets[0]
    first = sheets[0]
    columns = [index for index in range(len(first.columns)) if not first.is_void(index)]
    name = SHEET_COLUMN
    while first.find(name):
        name += " name"
    parts = [
        _with_constant(
            sheet.pick(_same_columns(first, columns, sheet)), Header(name, is_site=True), sheet.name
        )
        for sheet in sheets
    ]
    origin = f"{first.origin} and {listed(sheet.name for sheet in sheets[1:])}"
    return replace(_concatenated(parts), origin=origin)


def _same_columns(first: Sheet, columns: list[int], sheet: Sheet) -> list[int]:
    """Where these columns of the first sheet stand in another, which must have no further ones."""
    found = {index: sheet.find(first.names[index], any_unit=True) for index in columns}
    places = [each[0] for each in found.values() if len(each) == 1]
    lacking = [first.names[index] for index, each in found.items() if len(each) != 1]
    further = [
        name for index, name in enumerate(sheet.names) if index not in places and not sheet.is_void(index)
    ]
    if lacking or further:
        raise UserError(
            f"{sheet.origin} cannot be stacked under {first.name}, since only one of them has "
            f"{listed([*lacking, *further])}. Give both the same columns."
        )
    for index, place in zip(columns, places, strict=True):
        _require_one_unit([first.headers[index], sheet.headers[place]], sheet.origin)
    return places


def long_form(sheet: Sheet, series: Mapping[str, Mapping[str, str]], target: str) -> Sheet:
    """Each row once for each of its wide columns, with that column's cell as the target.

    `series` is as in the spec: `{age: {7: UCS_7d, 28: UCS_28d}}`.
    """
    [(condition, names)] = series.items()
    wide = {value: sheet.find_one(name, f"{name}, in dataset.series,") for value, name in names.items()}
    rest = [index for index in range(len(sheet.columns)) if index not in wide.values()]
    if len(set(wide.values())) < len(wide):
        raise UserError(f"dataset.series names one column for two values of {condition}.")
    for name in (condition, target):
        if set(sheet.find(name)) & set(rest):
            raise UserError(
                f"dataset.series makes the column {name}, which {sheet.origin} has already. Use another name."
            )
    unit = _require_one_unit([sheet.headers[index] for index in wide.values()], sheet.origin)
    parts = []
    for value, index in wide.items():
        part = sheet.pick([*rest, index])
        part = replace(part, headers=[*part.headers[:-1], Header(target, unit)])
        parts.append(_with_constant(part, Header(condition), number_or_text(value)))
    by_row = np.arange(len(wide) * len(sheet.rows)).reshape(len(wide), -1).T.ravel()
    return _concatenated(parts).take(by_row)


def _require_one_unit(headers: Sequence[Header], origin: str) -> str | None:
    stated = [header for header in headers if header.unit]
    for header in stated[1:]:
        if not same_unit(str(header.unit), str(stated[0].unit)):
            raise UserError(
                f"{origin}: {header.name} is in {header.unit}, but would share a column with "
                f"{stated[0].name} in {stated[0].unit}. Units are never converted."
            )
    return stated[0].unit if stated else None


def _with_constant(sheet: Sheet, header: Header, value: float | str) -> Sheet:
    cells = np.full(len(sheet.rows), value, object if isinstance(value, str) else float)
    addresses = sheet.addresses()
    no_cell = addresses.cells[:1].copy()
    no_cell[:, :, 1] = NO_COLUMN
    return replace(
        sheet,
        headers=[*sheet.headers, header],
        columns=[*sheet.columns, cells],
        moved=replace(addresses, cells=np.concatenate([addresses.cells, no_cell])),
    )


def _concatenated(parts: Sequence[Sheet]) -> Sheet:
    first = parts[0]
    check_shape(first.origin, sum(len(part.rows) for part in parts), len(first.columns))
    columns: list[Cells] = [
        np.concatenate(cells) for cells in zip(*(part.columns for part in parts), strict=True)
    ]
    origins, cells = shared_origins(parts)
    return replace(
        first,
        columns=columns,
        rows=np.concatenate([part.rows for part in parts]),
        notation=shared_notation(parts),
        moved=Addresses(origins, np.concatenate(cells, axis=1)),
    )


def shared_origins(sheets: Sequence[Sheet]) -> tuple[list[str], list[Ints]]:
    """One list of origins for all of these sheets, and each sheet's addresses by it."""
    origins: list[str] = []
    cells = []
    for addresses in map(Sheet.addresses, sheets):
        cells.append(addresses.cells + np.array([len(origins), 0, 0]))
        origins += addresses.origins
    return origins, cells


def shared_notation(sheets: Sequence[Sheet]) -> Notation:
    """Sheets that disagree on the decimal mark leave it open."""
    first = sheets[0].notation
    if any(sheet.notation.mark != first.mark for sheet in sheets):
        return Notation(None)
    return replace(first, assumed=any(sheet.notation.assumed for sheet in sheets))
