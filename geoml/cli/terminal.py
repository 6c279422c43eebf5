"""The console, which is on standard error."""

from collections.abc import Iterable

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

# No markup, emoji or highlighting: users' text such as `su [kPa]` must come out as typed.
console = Console(stderr=True, markup=False, emoji=False, highlight=False)
_LEAST_TEXT_WIDTH = 20


def new_table() -> Table:
    return Table(box=None, pad_edge=False, padding=(0, 1, 0, 0))


def show_titled(title: str, *body: RenderableType) -> None:
    console.print()
    console.print(title, style="bold")
    for each in body:
        console.print(each)


def show_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        console.print(notice_text(notice))


def notice_text(notice: str) -> Text:
    return Text.assemble(("Note: ", "yellow"), notice)


def show_hanging(label: Text, text: str) -> None:
    """The text behind its label, with any further lines indented as far as the first."""
    first, *rest = Text(text).wrap(console, max(_LEAST_TEXT_WIDTH, console.width - label.cell_len))
    console.print(label + first.plain.rstrip())
    for line in rest:
        console.print(" " * label.cell_len + line.plain.rstrip())


def show_heading(target: str) -> None:
    """Above all that is shown of one of several targets."""
    console.print(f"\n=== {target} ===", style="bold")
