"""The answers of `solve` and `suggest`, for people: a column for each setting, so that many inputs fit."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from rich.table import Table

from geoml.arrays import Floats
from geoml.cli.terminal import console, new_table, show_titled
from geoml.design.solve import Answer, Proposals
from geoml.design.suggest import Suggestion
from geoml.design.variables import Variables
from geoml.wording import fixed, joined, rounded

_COLUMN_WIDTH = 10  # characters


def show_answer(answer: Answer) -> None:
    assessor = answer.options.assessor
    wanted = f"{joined(assessor.question.requirements)} with {100 * assessor.goal.confidence:g} % confidence"
    if len(answer.options):
        labels = list(dict.fromkeys(model.label for model in assessor.models))
        titles = [f"Option {place + 1}" for place in range(len(answer.options))]
        models = "the model" if len(labels) == 1 else "the models"
        show_titled(f"{wanted}, by {models} {joined(labels)}", _proposals(answer.options, titles))
    else:
        console.print(f"Nothing that the data supports gives {wanted}.", *answer.obstacles, sep="\n")
        show_titled(
            "The nearest miss, and so most worth testing next", _proposals(answer.closest, ["Setting"])
        )
    console.print()
    _show_relations(assessor.region.relation_texts)
    if len(answer.options) and (chosen := assessor.chosen_freely):
        console.print(
            f"The search also chose {joined(chosen)}. If any is given to you, as a site's soil or a "
            "material's source is, hold it with --fix: an option is good only with all of its values."
        )
    console.print(
        "Confirm an option with a trial." if len(answer.options) else "`geoml suggest` plans a batch."
    )


def show_batch(batch: Suggestion) -> None:
    variables = batch.question.variables
    columns = [[[f"Mix {place + 1}", *_cells(variables, mix)]] for place, mix in enumerate(batch.V)]
    show_titled("The next batch", _tables([column.label for column in variables.columns], columns))
    console.print()
    for place, reason in enumerate(batch.reasons):
        console.print(f"Mix {place + 1}: {reason}")
    _show_relations(batch.relations)


def _show_relations(texts: list[str]) -> None:
    if texts:
        console.print(f"Kept, as in the training rows: {'; '.join(texts)}.")


def _proposals(proposals: Proposals, titles: list[str]) -> Table:
    """Each setting beside the nearest specimen that was tested for the first requirement."""
    question = proposals.assessor.question
    variables = question.variables
    figures: list[tuple[str, Floats]] = []
    for index, requirement in enumerate(question.requirements):
        prefix = f"{requirement.name}: " if len(question.requirements) > 1 else ""
        figures += [(prefix + name, values) for name, values in proposals.results(index).items()]
    if not np.isnan(proposals.cost).all():
        figures.append(("cost", proposals.cost))
    first = question.outcomes[0]
    file_rows = first.run.table("rows")["file_row"]
    columns = []
    for place, row in enumerate(proposals.nearest()[:, 0]):
        setting = [titles[place], *_cells(variables, proposals.tried.V[place]), ""]
        setting += [
            *(rounded(values[place]) for _, values in figures),
            fixed(100 * proposals.chance[place], 1),
        ]
        tested = [f"Tested\nrow {file_rows[row]}"]
        tested += [variables.tested_text(index, value) for index, value in enumerate(first.tested[row])]
        columns.append([setting, [*tested, rounded(first.run.matrix.y[row])]])
    measured = f"{first.target}: measured" if len(question.requirements) > 1 else "measured"
    inputs = [column.label for column in variables.columns]
    return _tables([*inputs, measured, *(name for name, _ in figures), "chance (%)"], columns)


def _cells(variables: Variables, setting: Floats) -> list[str]:
    return [variables.text(index, value) for index, value in enumerate(setting)]


def _tables(labels: list[str], groups: Sequence[Sequence[list[str]]]) -> Table:
    """As many tables, one below another, as the terminal's width calls for.

    A group is a setting's column and any that go beside it. A column starts with its heading.
    """
    abreast = max(1, (console.width - max(map(len, labels))) // (_COLUMN_WIDTH * len(groups[0])))
    stack = Table.grid(padding=(1, 0))
    for start in range(0, len(groups), abreast):
        table = new_table()
        table.add_column(overflow="fold")
        columns = [labels]
        for group in groups[start : start + abreast]:
            for place, (heading, *cells) in enumerate(group):
                table.add_column(heading, justify="right", style="dim" if place else "", overflow="fold")
                columns.append(cells)
        for row in zip_longest(*columns, fillvalue=""):
            table.add_row(*row)
        stack.add_row(table)
    return stack
