"""A single regression tree as rules that can be followed by hand."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from geoml.arrays import Floats
from geoml.predictors.prepared import Encoding, Prepared
from geoml.predictors.trees import Condition, Trees
from geoml.report.report_data import ReportData
from geoml.report.table import Heading, ReportTable, count, text
from geoml.wording import compact

_SHOWN = 32
_DIGITS = 6  # of a threshold: the tree holds about seven


def tree_rules(report: ReportData) -> Iterator[ReportTable]:
    trees = [
        label
        for label in report.labels
        if label in report.spec.entries and report.spec.entries[label].kind == "cart"
    ]
    for number, label in enumerate(trees, 1):
        model = report.models.predictors[label]
        if not (isinstance(model, Prepared) and isinstance(model.inner, Trees)):
            continue
        frame = _leaves(report, model, model.inner)
        note = "Every specimen meets exactly one rule."
        if len(frame) > _SHOWN:
            frame = frame.sort_values("rows", ascending=False, kind="stable")
            note += " Those with the most training rows come first."
        note += _blanks_note(report)
        headings = [
            text("rule", "If"),
            Heading("predicted", f"then {report.target.label} is"),
            count("rows", "Training rows"),
        ]
        csv = "tree_rules" if number == 1 else f"tree_rules_{number}"
        yield ReportTable(
            "Tree rules", f"The tree of {label}, as rules", frame, headings, note, shown=_SHOWN, csv=csv
        )


def _blanks_note(report: ReportData) -> str:
    blank = np.isnan(report.X)
    if blank[:, list(report.models.schema.filled_by("model"))].any():
        return " The rules need every input: geoml predict fills a blank from the row's other inputs."
    return " A blank counts as the median of the training rows." if blank.any() else ""


def _leaves(report: ReportData, model: Prepared, tree: Trees) -> pd.DataFrame:
    # The same tree, but predicting the number of the leaf that a row reaches.
    numbered = replace(tree, value=np.arange(len(tree.value), dtype=float), weight=1.0, intercept=0.0)
    reached = numbered.predict(model.encoding.apply(report.X[report.train])).astype(int)
    paths, numbers = zip(*numbered.rules(), strict=True)
    leaves = np.array(numbers, dtype=int)
    spans = np.nan_to_num(np.fmax.reduce(report.X) - np.fmin.reduce(report.X))
    learned = tree.intercept + tree.weight * tree.value[leaves]
    columns = {
        "rule": [" and ".join(_clauses(report, model.encoding, spans, path)) or "always" for path in paths],
        "predicted": model.study_scale.back(model.to_study_scale(learned)),
        "rows": np.bincount(reached, minlength=len(tree.value))[leaves],
    }
    return pd.DataFrame(columns)


def _clauses(
    report: ReportData, encoding: Encoding, spans: Floats, path: Sequence[Condition]
) -> Iterator[str]:
    """One for each input on the path. A later split on the same side is always the tighter."""
    by_input: dict[int, list[Condition]] = {}
    for condition in path:
        by_input.setdefault(int(encoding.source[condition.column]), []).append(condition)
    for index, conditions in by_input.items():
        column = report.inputs[index]
        if column.levels is None:
            log_shift = encoding.log_shift[conditions[0].column]
            yield _range_clause(column.title, conditions, log_shift, spans[index])
        else:
            named = [column.levels[int(encoding.level[each.column])] for each in conditions]
            if conditions[-1].above:
                yield f"{column.title} is {named[-1]}"
            else:
                yield f"{column.title} is not {' or '.join(named)}"


def _range_clause(name: str, conditions: Sequence[Condition], log_shift: float, span: float) -> str:
    lows = [_threshold_text(each.threshold, log_shift, span) for each in conditions if each.above]
    highs = [_threshold_text(each.threshold, log_shift, span) for each in conditions if not each.above]
    if lows and highs:
        return f"{lows[-1]} < {name} ≤ {highs[-1]}"
    return f"{name} ≤ {highs[-1]}" if highs else f"{name} > {lows[-1]}"


def _threshold_text(threshold: float, log_shift: float, span: float) -> str:
    """In the input's units, to six digits of the value or of the input's range, whichever are finer."""
    if math.isnan(log_shift):
        value = threshold
        size = max(min(abs(value), span), span / 10)
    else:
        value = math.exp(threshold) - log_shift
        size = abs(value) + log_shift
    return compact(round(value, _DIGITS - math.ceil(math.log10(size))), 15)
