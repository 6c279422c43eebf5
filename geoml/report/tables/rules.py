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

_SHOWN = 32


def tree_rules(f: ReportData) -> Iterator[ReportTable]:
    trees = [label for label in f.labels if label in f.spec.entries and f.spec.entries[label].kind == "cart"]
    for number, label in enumerate(trees, 1):
        model = f.saved.predictors[label]
        if not (isinstance(model, Prepared) and isinstance(model.inner, Trees)):
            continue
        frame = _leaves(f, model, model.inner)
        note = "Every specimen meets exactly one rule."
        if len(frame) > _SHOWN:
            frame = frame.sort_values("rows", ascending=False, kind="stable")
            note += " Those with the most training rows come first."
        note += " A blank counts as the median of the training rows." * bool(np.isnan(f.X).any())
        headings = [
            text("rule", "If"),
            Heading("predicted", f"then {f.target.label} is"),
            count("rows", "Training rows"),
        ]
        csv = "tree_rules" + f"_{number}" * (number > 1)
        yield ReportTable(
            "Tree rules", f"The tree of {label}, as rules", frame, headings, note, shown=_SHOWN, csv=csv
        )


def _leaves(f: ReportData, model: Prepared, tree: Trees) -> pd.DataFrame:
    # The same tree, but predicting the number of the leaf that a row reaches.
    numbered = replace(tree, value=np.arange(len(tree.value), dtype=float), weight=1.0, intercept=0.0)
    reached = numbered.predict(model.encoding.apply(f.X[f.train])).astype(int)
    paths, numbers = zip(*numbered.rules(), strict=True)
    leaves = np.array(numbers, dtype=int)
    spans = np.nan_to_num(np.fmax.reduce(f.X) - np.fmin.reduce(f.X))
    columns = {
        "rule": [" and ".join(_clauses(f, model.encoding, spans, path)) or "always" for path in paths],
        "predicted": model.scale.back(tree.intercept + tree.weight * tree.value[leaves]),
        "rows": np.bincount(reached, minlength=len(tree.value))[leaves],
    }
    return pd.DataFrame(columns)


def _clauses(f: ReportData, encoding: Encoding, spans: Floats, path: Sequence[Condition]) -> Iterator[str]:
    """One for each input on the path. A later split on the same side is always the tighter."""
    by_input: dict[int, list[Condition]] = {}
    for condition in path:
        by_input.setdefault(int(encoding.source[condition.column]), []).append(condition)
    for index, conditions in by_input.items():
        name, levels = f.inputs[index].name, f.inputs[index].levels
        if levels is not None:
            named = [levels[int(encoding.level[each.column])] for each in conditions]
            is_last = conditions[-1].above
            yield f"{name} is {named[-1]}" if is_last else f"{name} is not {' or '.join(named)}"
            continue
        shift = encoding.log_shift[conditions[0].column]
        cuts = {each.above: _cut(each.threshold, shift, spans[index]) for each in conditions}
        if False in cuts:
            yield f"{cuts[True]} < {name} ≤ {cuts[False]}" if True in cuts else f"{name} ≤ {cuts[False]}"
        else:
            yield f"{name} > {cuts[True]}"


def _cut(threshold: float, log_shift: float, span: float) -> str:
    """Six digits of the value or of the input's range, whichever are finer: the tree holds about seven."""
    value = threshold if math.isnan(log_shift) else math.exp(threshold) - log_shift
    size = max(min(abs(value), span), span / 10) if math.isnan(log_shift) else abs(value) + log_shift
    return f"{round(value, 6 - math.ceil(math.log10(size))) + 0.0:.15g}"
