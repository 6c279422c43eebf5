"""Single specimens: their names and inputs, and what was predicted for them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from geoml.arrays import Ints
from geoml.columns import Column
from geoml.report.report_data import ReportData
from geoml.report.table import Heading, ReportTable, count, filled, text
from geoml.runs.model import LEVEL
from geoml.wording import percent

_WORST = 10
_INPUTS_SHOWN = 10
_MOST_SHOWN_WHOLE = 60  # rows; the page has only the start of a longer table
_START_SHOWN = 25
_INTERVAL = f"{percent(LEVEL)} interval"
_PART = text("part", "Part")


def specimen_columns(
    report: ReportData, rows: Ints, inputs: Sequence[Column]
) -> tuple[pd.DataFrame, list[Heading]]:
    """These rows' places, names and classes, and then their inputs."""
    frame = report.table("rows").iloc[rows][["row", "file_row", "name"]].reset_index(drop=True)
    headings = filled(frame, [count("file_row", "File row"), text("name", "Specimen")])
    if report.by and report.by not in (column.name for column in inputs):
        frame["class"] = np.asarray(report.classes)[rows]
        headings.append(text("class", report.by))
    # The keys are ours, so that no user's column can clash with another of the table.
    cells = {f"input: {column.name}": report.cells(column)[rows] for column in inputs}
    for key, column in zip(cells, inputs, strict=True):
        headings.append(Heading(key, column.label, "text" if column.levels else "measured"))
    return pd.concat([frame, pd.DataFrame(cells)], axis=1), headings


def rows_used(report: ReportData) -> Iterator[ReportTable]:
    frame, headings = specimen_columns(report, np.arange(len(report.y)), report.inputs)
    frame = frame.assign(measured=report.measured, part=report.table("rows")["part"])
    headings += [Heading("measured", report.target.label, "measured"), _PART]
    yield ReportTable("Data", "The rows used", frame, headings, shown=0)


def _specimen_table(
    report: ReportData, sheet: str, title: str, part: str, order: Ints
) -> Iterator[ReportTable]:
    """For the page with the leading inputs, and then, if it has others, for the workbook with all."""
    scored = report.predictions_in_units(report.selected, part)
    frame, headings = specimen_columns(report, scored.rows[order], report.inputs)
    figures = {name: getattr(scored, name)[order] for name in ("measured", "predicted", "lower", "upper")}
    frame = frame.assign(**figures, error=report.predictions(report.selected, part).errors[order])
    results = [
        Heading("measured", "measured", "measured", report.target.label),
        Heading("predicted", "predicted", report.target_format, report.target.label),
        Heading("error", "error of ln" if report.scale.log else "error", group=report.target.label),
        *filled(frame, [Heading(key, key, report.target_format, _INTERVAL) for key in ("lower", "upper")]),
    ]
    keys = len(headings) - len(report.inputs)
    headings[keys:keys] = results
    csv = f"{sheet.lower().replace(' ', '_')}_{part}"
    table = ReportTable(
        sheet,
        title,
        frame,
        headings,
        report.star_note([part]),
        keys=keys,
        shown=_MOST_SHOWN_WHOLE if len(frame) <= _MOST_SHOWN_WHOLE else _START_SHOWN,
        csv=csv,
    )
    if len(report.inputs) > _INPUTS_SHOWN:
        dropped = {
            f"input: {each.name}" for each in set(report.inputs) - set(report.most_important(_INPUTS_SHOWN))
        }
        brief = [heading for heading in headings if heading.key not in dropped]
        note = report.omitted_inputs_note(_INPUTS_SHOWN).strip() + " " + table.note
        yield replace(table, sheet="", headings=brief, note=note, csv=None)
        table = replace(table, shown=0)
    yield table


def worst(report: ReportData) -> Iterator[ReportTable]:
    """With folds, a training row that is badly predicted is worth a second look too."""
    for part in [part for part in reversed(report.parts) if part in (report.part, "cv")]:
        misses = np.abs(report.predictions(report.selected, part).errors)
        order = np.argsort(-np.nan_to_num(misses, nan=np.inf), kind="stable")  # no prediction is the worst
        title = f"The {report.starred(part)} specimens that {report.selected} predicts worst"
        repeats_test = part == "cv" and report.spec.split.outer  # both parts then hold every row
        for table in _specimen_table(report, "Worst", title, part, order[:_WORST]):
            yield replace(table, shown=0) if repeats_test else table


def held_out(report: ReportData) -> Iterator[ReportTable]:
    for part in (part for part in ("test", "validation") if part in report.parts):
        title = f"The {report.starred(part)} specimens, as {report.selected} predicts them"
        yield from _specimen_table(report, "Held out", title, part, np.arange(report.info.parts[part]))


def predictions(report: ReportData) -> Iterator[ReportTable]:
    pieces = []
    for part in reversed(report.parts):
        frame, headings = specimen_columns(report, report.predictions(report.selected, part).rows, ())
        predicted = {
            f"model: {label}": report.predictions_in_units(label, part).predicted for label in report.labels
        }
        pieces.append(
            frame.assign(
                part=report.starred(part),
                measured=report.predictions_in_units(report.selected, part).measured,
                **predicted,
            )
        )
    headings += [_PART, Heading("measured", report.target.label, "measured", "Measured")]
    headings += [
        Heading(f"model: {label}", label, report.target_format, "Predicted") for label in report.labels
    ]
    title = "Every model's predictions"
    yield ReportTable(
        "Predictions", title, pd.concat(pieces), headings, report.star_note(report.parts), shown=0
    )
