"""What `geoml init` offers for a file's shape: other AGS4 groups to join, and wide columns as a series."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from geoml.data.parsing.cells import filled
from geoml.data.prepare.faults import yaml_text
from geoml.data.prepare.joining import UNMATCHED, partner_rows
from geoml.data.prepare.request import reading_for
from geoml.data.readers.files import read_sheets
from geoml.data.readers.sheet import Sheet
from geoml.data.roles.other_results import series_name, series_of
from geoml.data.settings import DatasetSettings
from geoml.errors import UserError

_LEAST_SHARE = 0.8  # of the target's rows, for a group to be joined unasked


def with_offers(settings: DatasetSettings) -> tuple[DatasetSettings, list[str]]:
    """The settings with the sheets that are worth joining, and the spec's comments on what else could be."""
    reading = replace(reading_for(settings, from_spec=False), every_sheet=True)
    main, *others = read_sheets(Path(settings.path), reading)
    lines = [f"  # {notice}" for notice in main.notices]
    lines += _series_lines(main, settings.target)
    if not main.is_ags or settings.sheet:
        return settings, lines
    counts = _partner_counts(main, others)
    joined = [name for name, count in counts.items() if count >= _LEAST_SHARE * len(main.rows)]
    if counts:
        lines.append(
            "  # To use another group, add it to `sheet` and its columns to `features`. It is joined"
        )
        lines.append(f"  # by sample. Of the {len(main.rows):,} rows of {main.name}:")
    for name, count in counts.items():
        lines.append(f"  #   {count:,} have a test in {name}: {_headings(name, others)}")
    return settings.model_copy(update={"sheet": (main.name, *joined)}), lines


def _partner_counts(main: Sheet, others: list[Sheet]) -> dict[str, int]:
    counts = {}
    for other in others:
        with suppress(UserError):  # a group with many lines to a specimen, such as a grading curve
            counts[other.name] = int((partner_rows(main, other) != UNMATCHED).sum())
    return {name: count for name, count in counts.items() if count}


def _headings(name: str, sheets: list[Sheet]) -> str:
    [sheet] = [sheet for sheet in sheets if sheet.name == name]
    return ", ".join(
        header.name
        for header, cells in zip(sheet.headers, sheet.columns, strict=True)
        if header.name.startswith(name) and not header.is_label and filled(cells).any()
    )


def _series_lines(sheet: Sheet, target: str) -> Iterator[str]:
    found = sheet.find(target)
    series = series_of(sheet.headers[found[0]], sheet.headers) if len(found) == 1 else {}
    if series:
        columns = ", ".join(f"{number}: {yaml_text(name)}" for number, name in series.items())
        yield "  # These columns look like one result at several ages. To model them together,"
        name = yaml_text(series_name(series))
        yield f"  # set `target` to {name}, add age to `features`, and use this line:"
        yield f"  # series: {{age: {{{columns}}}}}"
