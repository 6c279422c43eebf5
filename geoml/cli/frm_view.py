"""FRM tables for the terminal, each cell shaded by its rate: the grout paper's colour intensity system."""

import pandas as pd
from rich.table import Table
from rich.text import Text

from geoml.cli.terminal import console, new_table, number, show_titled
from geoml.evaluation.metrics import METRICS

_MOST_NAME_WIDTH = 30
_PALE, _DEEP = (236, 244, 252), (66, 146, 208)


def show_frm(
    title: str, frame: pd.DataFrame, names: list[str], columns: list[str], choosing: list[str], most: int
) -> None:
    """`frame` has a row for each of `names`. Columns that do not fit the width continue in a table below."""
    order = frame.assign(name=names).sort_values(["frm", "selected"], ascending=False, kind="stable")
    shown = order[(order["frm"].rank(method="first", ascending=False) <= most) | order["selected"]]
    cells = {column: _cells(shown, column, frame) for column in columns}
    labels = [
        Text(f"{'>' if chosen else ' '} {name}")
        for name, chosen in zip(shown["name"], shown["selected"], strict=True)
    ]
    name_width = min(_MOST_NAME_WIDTH, max(map(len, labels)))
    pages: list[list[str]] = [[]]
    room = full = console.width - name_width - len(" FRM ")
    for column in columns:
        width = 1 + max(*map(len, _heading(column, choosing).split("\n")), *map(len, cells[column]))
        if width > room and pages[-1]:
            pages.append([])
            room = full
        pages[-1].append(column)
        room -= width
    for page in pages:
        table = _table(name_width, [_heading(column, choosing) for column in page])
        for index, (label, frm) in enumerate(zip(labels, shown["frm"], strict=True)):
            table.add_row(label, *(cells[column][index] for column in page), f"{frm:.0f}")
        show_titled(title if page is pages[0] else f"{title}, continued", table)
    if len(shown) < len(frame):
        console.print(f"  and {len(frame) - len(shown)} more in tables/candidates.csv", style="dim")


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
    texts = [Text("-" if pd.isna(value) else _short(value)) for value in shown[column]]
    if rates is not None and rates.notna().all():
        for text, rate in zip(texts, shown[f"{column}_rate"], strict=True):
            share = (rate - rates.min()) / (rates.max() - rates.min()) if rates.nunique() > 1 else 1
            colour = ",".join(str(round(p + share * (d - p))) for p, d in zip(_PALE, _DEEP, strict=True))
            text.stylize(f"black on rgb({colour})")
    return texts


def _short(value: float) -> str:
    return f"{value:.3f}" if 0.1 <= abs(value) < 1 else number(value, 4 if abs(value) >= 1 else 3)
