"""`geoml solve`."""

from typing import Annotated

import typer

from geoml.cli.arguments import CsvOutput, Force, Model, RunFolder

Fixes = Annotated[
    list[str] | None,
    typer.Option("--fix", metavar="INPUT=VALUE", help="Hold an input: age=28, age=7..28, soil=CL,CH."),
]


def solve(
    folder: RunFolder,
    # Lists, so that a second use is refused, and does not replace the first in silence.
    at_least: Annotated[
        list[float] | None, typer.Option(metavar="VALUE", help="The result to reach.")
    ] = None,
    at_most: Annotated[
        list[float] | None, typer.Option(metavar="VALUE", help="The result to stay under.")
    ] = None,
    fixes: Fixes = None,
    minimize: Annotated[
        str | None,
        typer.Option(metavar="FORMULA", help="A cost over the inputs. Default: the widest margin."),
    ] = None,
    confidence: Annotated[float, typer.Option(help="The probability that a new specimen passes.")] = 0.95,
    options: Annotated[int, typer.Option(min=1, max=50, help="The most options to give.")] = 5,
    model: Model = None,
    output: CsvOutput = None,
    force: Force = False,
) -> None:
    """Find the inputs that reach a value with confidence, best first."""
    from geoml.cli.output import Output
    from geoml.cli.solve_view import show_answer
    from geoml.cli.terminal import show_notices
    from geoml.design import solve as design
    from geoml.runs.folder import load
    from geoml.runs.synthetic import marked, with_notice

    goal = design.read_goal(at_least or (), at_most or (), confidence)
    run = load(folder)
    answer = design.solve(run, goal, fixes or (), minimize, model, options)
    table = answer.table()
    Output("solve", force, [run]).deliver_csv(marked(table, run.synthetic), output)
    show_answer(answer)
    show_notices(with_notice(answer.notices, run.synthetic))
    if table.empty:
        raise typer.Exit(3)
