"""A finished run, for the terminal. It is read from the folder, so a resumed run shows the same."""

import sys
from collections.abc import Sequence

import pandas as pd
from rich.text import Text

from geoml.cli.analyses_view import show_analyses
from geoml.cli.frm_view import pages_of, show_frm
from geoml.cli.summary_view import are_too_long, show_summary
from geoml.cli.terminal import console, new_table, show_hanging, show_heading, show_notices, show_titled
from geoml.evaluation.checks import CheckResult
from geoml.runs.folder import Run
from geoml.runs.model import LEVEL
from geoml.runs.targets import MultiRun
from geoml.wording import joined, percent, rounded

_MOST_CANDIDATES = 3
_MOST_EQUATIONS = 20
_BAR_WIDTH = 20
_MOST_LABEL_WIDTH = 40


def show_results(run: Run | MultiRun, verbose: bool = False) -> None:
    """The details first, so that the leaderboard and the summary are what stays on the screen."""
    if are_too_long(run.metadata.notices):
        console.print()
        show_notices(run.metadata.notices)
    for name, own in run.targets.items():
        if run.has_several:
            show_heading(name)
        _show_study(own, verbose)
    show_summary(run)


def _show_study(run: Run, verbose: bool) -> None:
    board = run.table("leaderboard")
    rated = [name.removesuffix("_rate") for name in board.columns if name.endswith("_rate")]
    _show_candidates(run, rated, None if verbose else _MOST_CANDIDATES)
    _show_optimizers(run.table("optimizer_tests"))
    show_analyses(run)
    _show_weights(run)
    _show_equations(run.table("equations"))
    _show_leaderboard(run, board, rated)


def _show_candidates(run: Run, rated: list[str], most: int | None) -> None:
    candidates = run.table("candidates")
    fitted = candidates[candidates["status"] == "ok"]
    for label, entry in fitted.groupby("model", sort=False):
        if len(entry) > 1:
            settings = [[pair.partition("=") for pair in text.split("; ")] for text in entry["setting"]]
            varied = ", ".join(name for name, _, _ in settings[0])
            values = [", ".join(value for _, _, value in pairs) for pairs in settings]
            show_frm(f"{label}: FRM by {varied}", entry, values, rated, run.metadata.choosing_parts, most)


def _show_leaderboard(run: Run, board: pd.DataFrame, rated: list[str]) -> None:
    choosing = run.metadata.choosing_parts
    names = list(board["model"].mask(board["fallback"], board["model"] + " (fallback)"))

    def unrated(*figures: str) -> list[str]:
        """The headline part's columns for these figures, where they add to the rated ones."""
        columns = [f"{run.headline.part}_{figure}" for figure in figures]
        return [name for name in columns if name in board and name not in rated and board[name].notna().any()]

    columns = rated + unrated("r2", "rmse")
    of_intervals = unrated("coverage", "width")
    legend = ["> selected"]
    if choosing:
        legend.append("* used for choosing")
    legend.append("FRM: points by rank, the more the better")
    intervals = ""
    # The intervals' figures are not worth a second table.
    if of_intervals and len(pages_of(board, names, columns + of_intervals, choosing)) == 1:
        columns += of_intervals
        intervals = (
            f"cover, width: share of results inside the {percent(LEVEL)} intervals, and their mean width"
        )
    show_frm("Leaderboard", board, names, columns, choosing)
    console.print("   ".join(legend), style="dim")
    if any(name.endswith("_vaf") for name in columns):
        console.print("VAF: variance accounted for, in %. It is R² without regard to a bias", style="dim")
    if intervals:
        console.print(intervals, style="dim")
    show_scale(run)
    if others := run.headline.other_choices:
        text = f"Some outer folds selected {joined(others)}. The test scores at > include that."
        console.print(text, style="dim")


def show_scale(run: Run) -> None:
    if logarithm := run.models.schema.scale.logarithm:
        console.print(f"Scores and widths are of {logarithm}, except shares such as MAPE.", style="dim")


def _show_weights(run: Run) -> None:
    weights = run.table("weights")
    ensemble = run.spec.blend
    if weights.empty or not ensemble:
        return
    table = new_table()
    table.show_header = False
    table.add_column(overflow="fold", max_width=_MOST_LABEL_WIDTH)
    for label, weight in zip(weights["model"], weights["weight"], strict=True):
        share = min(1, max(0, weight))  # a stacked weight can lie outside 0 to 1
        table.add_row(f"  {label}", f"{weight:6.3f}", Text("█" * round(_BAR_WIDTH * share), "blue"))
    if intercept := weights["intercept"].iloc[0]:
        table.add_row("  (intercept)", rounded(intercept))
    searches = run.table("optimizers")
    title = f"Ensemble weights ({ensemble.method}, on {ensemble.part})"
    if ensemble.method == "weighted":
        search = searches[searches["problem"] == "weights"].sort_values("gap").iloc[0]
        if search["fallback"]:
            title += f": the exact optimum, which {search['optimizer']} missed"
        elif search["optimizer"] != "auto":
            title += f": {search['optimizer']}, gap to the exact optimum {search['gap']:.1g}"
    show_titled(title, table)


def _show_equations(equations: pd.DataFrame) -> None:
    if equations.empty:
        return
    shown = equations[equations["selected"] | equations["simplest"]]
    show_titled("Equations")
    for row in shown.head(_MOST_EQUATIONS).to_dict("records"):
        coefficients = row.get("coefficient_names")
        remarks = []
        if isinstance(coefficients, str) and coefficients:
            remarks.append(f"coefficients {coefficients}")
        if row["simplest"] and len(equations) > 1:
            remarks.append("the simplest within noise of the best, by AICc")
        show_hanging(Text(f"  {row['model']}: "), row["equation"])
        if remarks:
            console.print(f"    {'; '.join(remarks)}", style="dim")


def _show_optimizers(tests: pd.DataFrame) -> None:
    if not tests.empty:
        # Pairs are spelt out only where they differ, or where they are all that was compared.
        tests = tests[tests["differ"] | ~tests.duplicated("problem")]
        verdicts = tests.groupby("verdict", sort=False)["problem"].unique()
        show_titled(
            "Optimizers", *(f"  {', '.join(problems)}: {text}" for text, problems in verdicts.items())
        )


def show_checks(checks: Sequence[CheckResult]) -> bool:
    """Whether all passed. Failures are printed even under --quiet."""
    failed = [check for check in checks if not check.passed]
    for result in failed:
        print(f"Check failed: {result.check}. It is {result.value_text}.", file=sys.stderr)
    return not failed
