"""The last screen of a run: what to heed, what was selected, how good it is, and where to go from there."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from geoml.cli.terminal import console, notice_text, show_hanging, show_notices, show_titled
from geoml.evaluation.metrics import METRICS
from geoml.runs.folder import Run
from geoml.runs.info import Headline
from geoml.runs.layout import REPORT_PAGE
from geoml.runs.model import LEVEL
from geoml.runs.targets import MultiRun
from geoml.shell import quoted
from geoml.spec.schema import ENSEMBLE
from geoml.wording import as_factor, fixed, percent, rounded

_MOST_NOTICE_LINES = 10  # with the result below them, they fill a screen of 24
_LEAST_WEIGHT = 0.0005  # any less is shown as 0.000
_LABEL_WIDTH = len("Intervals  ")


def are_too_long(notices: Sequence[str]) -> bool:
    """Whether they would push each other off the last screen."""
    lines = sum(len(notice_text(notice).wrap(console, console.width)) for notice in notices)
    return lines > _MOST_NOTICE_LINES


def show_summary(run: Run | MultiRun) -> None:
    _show_notices(run.metadata.notices)
    console.print()
    for own in run.targets.values():
        _show_result(own, brief=run.has_several)
    if run.has_several:
        console.print()
    if checks := run.metadata.checks:
        _show_line("Checks", f"{sum(check.passed for check in checks)} of {len(checks)} passed")
    _show_command("Report", _report(run))
    _show_command("Next", _next_command(run))


def _show_notices(notices: Sequence[str]) -> None:
    if are_too_long(notices):
        show_titled("Notes, cut short. They stand in full above the tables.")
        for notice in notices:
            console.print(Text.assemble(("- ", "yellow"), notice), no_wrap=True, overflow="ellipsis")
    elif notices:
        console.print()
        show_notices(notices)


def _show_result(run: Run, brief: bool) -> None:
    headline = run.headline
    origin = ", on synthetic data" if run.synthetic else ""
    console.print(f"Result for {run.metadata.data.target_label}{origin}", style="bold")
    _show_line("Selected", _selected(run))
    _show_line("Error", ", ".join(error_clauses(run)))
    if brief:
        return
    if run.models.schema.inputs and headline.baseline_rmse is not None:
        _show_line("Baseline", _baseline(headline, headline.baseline_rmse))
    if headline.coverage is not None:
        rows = f"{percent(headline.coverage)} of the {headline.part} results"
        _show_line("Intervals", f"{rows} lie inside their {percent(LEVEL)} intervals")


def _baseline(headline: Headline, baseline_rmse: float) -> str:
    text = f"RMSE {rounded(baseline_rmse, 3)}, by always predicting the mean"
    if headline.r2 is None or headline.rmse is None:
        return text
    if headline.r2 < 0 and headline.rmse < baseline_rmse:
        text += " of the rows fitted. R² is below 0 because it compares with the scored rows' own mean"
    return text


def _selected(run: Run) -> str:
    label = run.headline.model
    if label == ENSEMBLE:
        weights = run.table("weights")
        members = list(weights["model"][weights["weight"].abs() >= _LEAST_WEIGHT])
        if len(members) == 1:
            return f"{label}, with all its weight on {members[0]}"
        return f"{label}, a blend of {len(members)} models"
    for row in run.table("equations").to_dict("records"):
        if row["model"] == label and row["selected"]:
            return f"{label}: {row['equation']}"
    return label


def error_clauses(run: Run) -> Iterator[str]:
    """The headline: its error with the interval, and the question that it answers."""
    headline = run.headline
    data = run.metadata.data
    scale = run.models.schema.scale
    name = f"RMSE of {scale.name_of(data.target)}" if scale.log else "RMSE"
    yield f"{headline.part} {name} {_with_interval(headline.rmse, headline.rmse_low, headline.rmse_high)}"
    metric = run.spec.quoted_r2
    r2 = run.table("leaderboard").set_index("model")[f"{headline.part}_{metric}"][headline.model]
    if run.models.schema.inputs:  # a constant explains nothing, and its R² would only alarm
        yield f"{METRICS[metric].label} {fixed(r2)}"
    if scale.log and headline.rmse is not None:
        yield f"typically within {as_factor(headline.rmse)}"
    if data.question and headline.part != "train" and not run.spec.split.column:
        yield data.question
    if headline.cv_rmse is not None:
        yield f"but cv RMSE {_with_interval(headline.cv_rmse, headline.cv_rmse_low, headline.cv_rmse_high)}"
    if headline.used_for_choosing:
        yield "used for choosing"


def _with_interval(value: float | None, low: float | None, high: float | None) -> str:
    if low is None:
        return rounded(value, 3)
    return f"{rounded(value, 3)} ({rounded(low, 3)} to {rounded(high, 3)})"


def _report(run: Run | MultiRun) -> str:
    page = run.path / REPORT_PAGE
    return str(page) if page.exists() else f"none yet: geoml report {quoted(run.path)}"


def _next_command(run: Run | MultiRun) -> str:
    folder = quoted(run.path)
    targets = run.targets.values()
    if not any(own.models.schema.inputs for own in targets):
        return f"geoml predict {folder} --design 0.05"
    if any(own.spec.dataset.site for own in targets):
        return f"geoml update {folder} SITE_TABLE"
    return f"geoml predict {folder} NEW_TABLE"


def _label(text: str) -> Text:
    return Text.assemble((text.ljust(_LABEL_WIDTH), "bold"))


def _show_line(label: str, text: str) -> None:
    show_hanging(_label(label), text)


def _show_command(label: str, text: str) -> None:
    """On one line however long, so that it can be copied."""
    console.print(_label(label) + text, soft_wrap=True)
