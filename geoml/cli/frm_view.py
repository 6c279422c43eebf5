"""FRM tables for the terminal, each cell shaded by its rate: the grout paper's colour intensity system."""

import pandas as pd
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from geoml.cli.terminal import console, new_table, show_titled
from geoml.evaluation.metrics import METRICS
from geoml.wording import as_score, counted

_MOST_NAME_WIDTH = 30
_PALE, _DEEP = (236, 244, 252), (66, 146, 208)


def show_frm(
    title: str,
    frame: pd.DataFrame,
    names: list[str],
    columns: list[str],
    choosing: list[str],
    most: int | None = None,
) -> None:
    """`frame` has a row for each of `names`. `most` cuts it to that many rows and to the terminal's width."""
    order = frame.assign(name=names).sort_values(["frm", "selected"], ascending=False, kind="stable")
    shown = order[
        (order["frm"].rank(method="first", ascending=False) <= (most or len(frame))) | order["selected"]
    ]
    cells = {column: _cells(shown, column, frame) for column in columns}
    labels = [
        Text(f"{'>' if chosen else ' '} {name}")
        for name, chosen in zip(shown["name"], shown["selected"], strict=True)
    ]
    pages = pages_of(shown, list(shown["name"]), columns, choosing)
    for page in pages[:1] if most else pages:
        table = _table(_name_width(list(shown["name"])), [_heading(column, choosing) for column in page])
        for index, (label, frm) in enumerate(zip(labels, shown["frm"], strict=True)):
            table.add_row(label, *(cells[column][index] for column in page), f"{frm:.0f}")
        show_titled(title if page is pages[0] else f"{title}, continued", table)
    hidden = {"more candidate": len(frame) - len(shown), "more column": len(columns) - len(pages[0])}
    if most and (rest := [counted(count, noun) for noun, count in hidden.items() if count]):
        console.print(f"  {' and '.join(rest)} in tables/candidates.csv", style="dim")


def pages_of(
    frame: pd.DataFrame, names: list[str], columns: list[str], choosing: list[str]
) -> list[list[str]]:
    """The columns, cut into tables that fit the terminal."""
    pages: list[list[str]] = [[]]
    room = full = console.width - _name_width(names) - len(" FRM ")
    for column in columns:
        width = 1 + max(map(len, [*_heading(column, choosing).split("\n"), *map(_cell_text, frame[column])]))
        if width > room and pages[-1]:
            pages.append([])
            room = full
        pages[-1].append(column)
        room -= width
    return pages


def _name_width(names: list[str]) -> int:
    return min(_MOST_NAME_WIDTH, len("> ") + max(map(cell_len, names)))


def _table(name_width: int, headings: list[str]) -> Table:
    table = new_table()
    table.add_column(width=name_width, overflow="fold")
    for heading in [*headings, "FRM"]:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _heading(column: str, choosing: list[str]) -> str:
    part, _, figure = column.partition("_")
    label = METRICS[figure].label if figure in METRICS else figure.replace("coverage", "cover")
    return f"{part.replace('validation', 'valid.')}{'*' if part in choosing else ''}\n{label}"


def _cells(shown: pd.DataFrame, column: str, frame: pd.DataFrame) -> list[Text]:
    rates = frame.get(f"{column}_rate")
    texts = [Text(_cell_text(value)) for value in shown[column]]
    if rates is not None and rates.notna().all():
        for text, rate in zip(texts, shown[f"{column}_rate"], strict=True):
            share = (rate - rates.min()) / (rates.max() - rates.min()) if rates.nunique() > 1 else 1
            colour = ",".join(str(round(p + share * (d - p))) for p, d in zip(_PALE, _DEEP, strict=True))
            text.stylize(f"black on rgb({colour})")
    return texts


def _cell_text(value: float) -> str:
    return "-" if pd.isna(value) else as_score(value)
