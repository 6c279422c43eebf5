"""A run as a notebook shows it."""

from html import escape

from geoml.runs.folder import Folder, Run
from geoml.runs.synthetic import with_notice
from geoml.wording import rounded

_DIGITS = 4


def run_html(run: Folder) -> str:
    boards = [_leaderboard(own) for own in run.targets.values()]
    notices = with_notice(run.metadata.notices, run.synthetic)
    notices += [f"Check failed: {each.check}." for each in run.metadata.checks if not each.passed]
    remarks = [f"<p>{escape(text)}</p>" for text in notices]
    return "".join([*boards, *remarks, f"<p><code>{escape(str(run.path))}</code></p>"])


def _leaderboard(run: Run) -> str:
    """The scores on the parts that were held out, or on the training rows if there are no others."""
    parts = [part for part in run.metadata.parts if part != "train"] or ["train"]
    board = run.table("leaderboard").set_index("model").rename_axis(None)
    headings = {
        f"{part}_{metric}": f"{part}{'*' * (part in run.metadata.choosing_parts)} {metric}"
        for part in parts
        for metric in run.spec.metrics
    }
    table = board.filter(list(headings)).rename(columns=headings)
    caption = f"<b>{escape(run.metadata.data.target_label)}</b>: {escape(run.headline.model)} is selected."
    if logarithm := run.study_models.schema.scale.logarithm:
        caption += f" The scores are of {escape(logarithm)}."
    question = run.metadata.data.question
    if question and parts != ["train"] and not run.spec.split.column:
        caption += f" It is scored {escape(question)}."
    if set(parts) & set(run.metadata.choosing_parts):
        caption += " * Used for choosing."
    return f"<p>{caption}</p>" + table.to_html(float_format=lambda value: rounded(value, _DIGITS), na_rep="")
