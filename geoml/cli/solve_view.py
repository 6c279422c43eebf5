"""The answer of `geoml solve`, for people: a column for each setting, so that many inputs fit a terminal."""

import numpy as np
from rich.table import Table

from geoml.cli.terminal import console, new_table, show_titled
from geoml.design.solve import Answer, Proposals
from geoml.wording import as_factor, rounded


def show_answer(answer: Answer) -> None:
    target, goal = answer.variables.schema.target.label, answer.goal
    wanted = f"{target} {goal} with {100 * goal.confidence:g} % confidence"
    if count := len(answer.options.V):
        titles = [f"Option {place + 1}" for place in range(count)]
        show_titled(f"{wanted}, by the model {answer.label}", _table(answer, answer.options, titles))
    else:
        closest, next_test = answer.closest, answer.worth_testing
        console.print(
            f"Nothing that the data supports gives {wanted}. The best bound within reach is "
            f"{rounded(closest.bound[0])}, where the prediction is {rounded(closest.predicted[0])}."
        )
        shown = {"The best bound within reach": closest, "The setting most worth testing next": next_test}
        if np.array_equal(closest.V, next_test.V):
            shown = {"That is also the setting most worth testing next": closest}
        for title, settings in shown.items():
            show_titled(title, _table(answer, settings, ["Setting"]))
    console.print()
    if answer.relations:
        console.print(f"Kept, as in the training rows: {'; '.join(answer.relations)}.")
    if count:
        allowance = rounded(answer.allowance, 2)
        if answer.variables.schema.scale.log:
            allowance = as_factor(answer.allowance)
        console.print(
            f"The first bound allows {allowance} for the search's optimism. Confirm an option with a trial."
        )


def _table(answer: Answer, settings: Proposals, titles: list[str]) -> Table:
    """Each setting beside the nearest specimen tested."""
    variables = answer.variables
    whole = Table.grid(padding=(1, 0))
    abreast = max(1, (console.width - max(len(column.label) for column in variables.columns)) // 20)
    for start in range(0, len(titles), abreast):
        shown = range(start, min(start + abreast, len(titles)))
        pairs = [(place, int(settings.nearest[place, 0])) for place in shown]
        table = new_table()
        table.add_column(overflow="fold")
        for place, row in pairs:
            table.add_column(titles[place], justify="right", overflow="fold")
            table.add_column(
                f"Tested\nrow {answer.file_rows[row]}", justify="right", style="dim", overflow="fold"
            )
        for index, column in enumerate(variables.columns):
            values = [V[index] for place, row in pairs for V in (settings.V[place], variables.tested[row])]
            table.add_row(column.label, *(variables.text(index, value) for value in values))
        table.add_row(
            "measured", *(cell for _, row in pairs for cell in ("", rounded(variables.measured[row])))
        )
        for name in ("predicted", "bound", "cost"):
            if not np.isnan(figures := getattr(settings, name)).all():
                table.add_row(name, *(cell for place in shown for cell in (rounded(figures[place]), "")))
        whole.add_row(table)
    return whole
