"""`geoml solve` and `geoml suggest`."""

from pathlib import Path
from typing import Annotated

import typer

from geoml.cli.arguments import CsvOutput, Force, Model, RunFolder, Target
from geoml.cli.endings import NOT_MET
from geoml.errors import UserError

Fixes = Annotated[
    list[str] | None,
    typer.Option("--fix", metavar="INPUT=VALUE", help="Hold an input: age=28, age=7..28, soil=CL,CH."),
]
Requirements = Annotated[
    list[str] | None,
    typer.Option(metavar="LIMIT", help='"fc >= 45", "fc >= 10 at age=1" or "12 <= slump <= 20". Repeat it.'),
]
Conditions = Annotated[
    list[str] | None,
    typer.Option(metavar="CONDITION", help='What the inputs must keep to: "water/cement <= 0.5". Repeat it.'),
]
Cost = Annotated[
    str | None,
    typer.Option(metavar="FORMULA", help="A cost, of inputs and targets. Default: the best first result."),
]


def solve(
    folder: RunFolder,
    require: Requirements = None,
    # Lists, so that a second use is refused, and does not replace the first in silence.
    at_least: Annotated[
        list[float] | None, typer.Option(metavar="VALUE", help="The result to reach.")
    ] = None,
    at_most: Annotated[
        list[float] | None, typer.Option(metavar="VALUE", help="The result to stay under.")
    ] = None,
    target: Target = None,
    fixes: Fixes = None,
    where: Conditions = None,
    minimize: Cost = None,
    confidence: Annotated[float, typer.Option(help="The chance that all requirements are met.")] = 0.95,
    options: Annotated[int, typer.Option(min=1, max=50, help="The most options to give.")] = 5,
    trade_off: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the least cost at each level of the first requirement."),
    ] = None,
    model: Model = None,
    output: CsvOutput = None,
    force: Force = False,
) -> None:
    """Find the inputs that meet requirements with confidence, best first."""
    from geoml.cli.output import Output, picture_and_table
    from geoml.cli.solve_view import show_answer
    from geoml.cli.terminal import show_notices
    from geoml.data.write import spreadsheet_bytes
    from geoml.design import solve as design
    from geoml.design.question import Question
    from geoml.design.requirements import read_requirements
    from geoml.runs.synthetic import marked, with_notice
    from geoml.runs.targets import load_any

    requirements = read_requirements(require or (), at_least or (), at_most or (), target)
    run = load_any(folder)
    question = Question(run, requirements, fixes or (), where or (), minimize)
    destination = Output("solve", force, [run])
    if trade_off:
        from geoml.design import trade_off as trading  # it imports matplotlib

        trading.check_can_trade(question)
        picture, table_file = picture_and_table(trade_off, "trade_off", "--trade-off")
        if output and output.resolve() == table_file.resolve():
            raise UserError(f"The trade-off's table goes to {table_file}. Choose another --output.")
    answer = design.solve(question, confidence, model, options)
    notices = []
    if trade_off:
        trade = trading.trade_off(answer.search)
        answer = design.best_of(answer.search, options, answer.obstacles)
        if len(trade.levels):
            drawing = trading.draw_trade_off(trade, picture.suffix[1:].lower(), run.synthetic)
            numbers = spreadsheet_bytes(marked(trade.table(), run.synthetic))
            destination.write({picture: drawing, table_file: numbers})
            notices.append(f"The trade-off is in {picture} and {table_file}.")
        else:
            notices.append("No trade-off was drawn: the other requirements are not met at any level.")
    table = answer.table()
    destination.deliver_csv(marked(table, run.synthetic), output)
    show_answer(answer)
    show_notices(with_notice([*answer.notices, *notices], run.synthetic))
    if table.empty:
        raise typer.Exit(NOT_MET)


def suggest(
    folder: RunFolder,
    require: Requirements = None,
    minimize: Cost = None,
    count: Annotated[int, typer.Option(min=1, max=50, help="The mixes in the batch.")] = 4,
    fixes: Fixes = None,
    where: Conditions = None,
    ranges: Annotated[
        list[str] | None,
        typer.Option(
            "--range", metavar="INPUT=LOW..HIGH", help="In place of the tested range: cement=250..550."
        ),
    ] = None,
    candidates: Annotated[
        Path | None, typer.Option("--from", metavar="TABLE", help="Choose among this table's mixes.")
    ] = None,
    target: Target = None,
    output: CsvOutput = None,
    force: Force = False,
) -> None:
    """Propose the next batch of mixes to test."""
    from geoml.cli.output import Output
    from geoml.cli.solve_view import show_batch
    from geoml.cli.terminal import show_notices
    from geoml.design import suggest as design
    from geoml.design.question import Question
    from geoml.design.requirements import read_requirements
    from geoml.runs.synthetic import marked, with_notice
    from geoml.runs.targets import load_any

    requirements = read_requirements(require or ())
    run = load_any(folder, target)
    question = Question(run, requirements, fixes or (), where or (), minimize, ranges or ())
    batch = design.suggest(question, count, candidates)
    Output("suggest", force, [run], candidates).deliver_csv(marked(batch.table(), run.synthetic), output)
    show_batch(batch)
    show_notices(with_notice(batch.notices, run.synthetic))
