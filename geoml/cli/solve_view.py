"""The answer of `geoml solve`, for people: a column for each setting, so that many inputs fit a terminal."""

from itertools import zip_longest

import numpy as np
from rich.table import Table

from geoml.arrays import Floats
from geoml.cli.terminal import console, new_table, show_titled
from geoml.design.solve import Answer, Proposals
from geoml.wording import as_factor, rounded

_PAIR_WIDTH = 20  # characters that a setting and its nearest specimen take


def show_answer(answer: Answer) -> None:
    goal = answer.goal
    wanted = f"{answer.variables.schema.target.label} {goal} with {100 * goal.confidence:g} % confidence"
    titles = [f"Option {place + 1}" for place in range(len(answer.options.V))]
    if titles:
        show_titled(f"{wanted}, by the model {answer.label}", _tables(answer, answer.options, titles))
    else:
        _show_nearest_miss(answer, wanted)
    console.print()
    if answer.relations:
        console.print(f"Kept, as in the training rows: {'; '.join(answer.relations)}.")
    if titles and not answer.allowance:
        console.print("Confirm an option with a trial.")
    elif titles:
        allowance = rounded(answer.allowance, 2)
        if answer.variables.schema.scale.log:
            allowance = as_factor(answer.allowance)
        console.print(
            f"The first bound allows {allowance} for the search's optimism. Confirm an option with a trial."
        )


def _show_nearest_miss(answer: Answer, wanted: str) -> None:
    closest = answer.closest
    console.print(
        f"Nothing that the data supports gives {wanted}. The best bound within reach is "
        f"{rounded(closest.bound[0])}, where the prediction is {rounded(closest.predicted[0])}."
    )
    shown = {
        "The best bound within reach": closest,
        "The setting most worth testing next": answer.worth_testing,
    }
    if np.array_equal(closest.V, answer.worth_testing.V):
        shown = {"That is also the setting most worth testing next": closest}
    for title, proposals in shown.items():
        show_titled(title, _tables(answer, proposals, ["Setting"]))


def _tables(answer: Answer, proposals: Proposals, titles: list[str]) -> Table:
    """As many tables, one below another, as the terminal's width calls for."""
    labels_width = max(len(column.label) for column in answer.variables.columns)
    abreast = max(1, (console.width - labels_width) // _PAIR_WIDTH)
    numbered = list(enumerate(titles))
    stack = Table.grid(padding=(1, 0))
    for start in range(0, len(titles), abreast):
        stack.add_row(_table(answer, proposals, dict(numbered[start : start + abreast])))
    return stack


def _table(answer: Answer, proposals: Proposals, titles: dict[int, str]) -> Table:
    """The settings at these places, each beside the nearest specimen tested."""
    variables = answer.variables
    figures = {"predicted": proposals.predicted, "bound": proposals.bound, "cost": proposals.cost}
    figures = {name: values for name, values in figures.items() if not np.isnan(values).all()}

    def inputs(setting: Floats) -> list[str]:
        return [variables.text(index, value) for index, value in enumerate(setting)]

    table = new_table()
    table.add_column(overflow="fold")
    columns = [[*(column.label for column in variables.columns), "measured", *figures]]
    for place, title in titles.items():
        table.add_column(title, justify="right", overflow="fold")
        columns.append(
            [*inputs(proposals.V[place]), "", *(rounded(each[place]) for each in figures.values())]
        )
        row = proposals.nearest[place, 0]
        table.add_column(
            f"Tested\nrow {answer.file_rows[row]}", justify="right", style="dim", overflow="fold"
        )
        columns.append([*inputs(variables.tested[row]), rounded(variables.measured[row])])
    for cells in zip_longest(*columns, fillvalue=""):
        table.add_row(*cells)
    return table
