"""FRM tables for the terminal, each cell shaded by its rate: the grout paper's colour intensity system."""

import pandas as pd
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from geoml.cli.terminal import console, new_table, show_titled
from geoml.evaluation.metrics import METRICS
from geoml.wording import as_score, counted

_MOST_NAME_WIDTH = 30
_WORST_COLOUR = (236, 244, 252)
_BEST_COLOUR = (66, 146, 208)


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
    leading = order["frm"].rank(method="first", ascending=False) <= (most or len(frame))
    shown = order[leading | order["selected"]]
    cells = {column: _cells(shown, column, frame) for column in columns}
    labels = [
        Text(f"{'>' if chosen else ' '} {name}")
        for name, chosen in zip(shown["name"], shown["selected"], strict=True)
    ]
    pages = pages_of(shown, list(shown["name"]), columns, choosing)
    printed = pages[:1] if most else pages
    for page in printed:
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
    full = console.width - _name_width(names) - len(" FRM ")
    room = full
    for column in columns:
        texts = [*_heading(column, choosing).split("\n"), *map(_cell_text, frame[column])]
        width = 1 + max(map(len, texts))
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
    star = "*" if part in choosing else ""
    return f"{part.replace('validation', 'valid.')}{star}\n{label}"


def _cells(shown: pd.DataFrame, column: str, frame: pd.DataFrame) -> list[Text]:
    rates = frame.get(f"{column}_rate")
    texts = [Text(_cell_text(value)) for value in shown[column]]
    if rates is not None and rates.notna().all():
        for text, rate in zip(texts, shown[f"{column}_rate"], strict=True):
            share = (rate - rates.min()) / (rates.max() - rates.min()) if rates.nunique() > 1 else 1
            text.stylize(f"black on {_shade(share)}")
    return texts


def _shade(share: float) -> str:
    """The colour that far from the worst rate's to the best's."""
    channels = zip(_WORST_COLOUR, _BEST_COLOUR, strict=True)
    red, green, blue = (round(worst + share * (best - worst)) for worst, best in channels)
    return f"rgb({red},{green},{blue})"


def _cell_text(value: float) -> str:
    return "-" if pd.isna(value) else as_score(value)
