"""`geoml update`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from geoml.cli.arguments import RunFolder, Sheets, TableFile, Target, TextEncoding
from geoml.errors import listed
from geoml.wording import counted, rounded

if TYPE_CHECKING:
    from geoml.runs.folder import Run


def update(
    folder: RunFolder,
    table: TableFile,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the new run folder is made. Default: beside RUN."),
    ] = None,
    site: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The column that names the sites. Default: the run's."),
    ] = None,
    target: Target = None,
    sheets: Sheets = None,
    encoding: TextEncoding = None,
) -> None:
    """Refine a run with a site's own tests, into a new folder, and print the folder's path."""
    from geoml.cli.terminal import show_notices
    from geoml.runs.synthetic import with_notice
    from geoml.runs.targets import load_any
    from geoml.runs.update import update_run

    before = load_any(folder)
    updated, notices = update_run(before, table, out, site, sheets or (), encoding, target)
    run = load_any(updated)
    for name, own in run.targets.items():
        if own.metadata.updates != before.targets[name].metadata.updates:
            typer.echo(f"{name}: {_summary(own)}" if run.has_several else _summary(own), err=True)
    show_notices(with_notice(notices, run.synthetic))
    print(run.path)


def _summary(run: "Run") -> str:
    from geoml.runs.sites import site_in_words

    record = run.metadata.updates[-1]
    schema = run.study_models.schema
    named = map(site_in_words, record.sites)
    lines = [f"Refined by {counted(record.tests, 'test')} of {listed(named)}."]
    if record.rmse_before is None or record.rmse_after is None:
        return lines[0]
    error = f"RMSE of {schema.scale.logarithm or schema.target.label} on them"
    if record.rmse_before == record.rmse_after:
        lines.append(
            f"{error}: {rounded(record.rmse_before, 3)} before. "
            "A score after takes two different tests of a site."
        )
    else:
        lines.append(
            f"{error}: {rounded(record.rmse_before, 3)} before, and {rounded(record.rmse_after, 3)} after, "
            "with each test left out of its own correction."
        )
    return "\n".join(lines)
