"""How the searches converged."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geoml.arrays import Floats
from geoml.report.canvas import Canvas, ReportFigure, file_name, in_batches
from geoml.report.figures.marks import DASHED, padded
from geoml.report.report_data import ReportData

# A first guess can be far enough off to flatten all that follows, so the axis ends at a multiple of the best.
_HIGHEST_MULTIPLE = 3
_LONGEST_LINEAR_AXIS = 300  # evaluations


def convergence(report: ReportData) -> Iterator[ReportFigure]:
    frame = report.table("convergence")
    if frame.empty:
        return
    frame = frame[np.isfinite(frame["objective"])]
    optima = report.table("optimizers").groupby("problem")["best_known"].min()
    for number, batch in in_batches(list(frame.groupby("problem", sort=False)), 6):
        canvas = Canvas("Convergence of the optimizers", report.synthetic, columns=2)
        for problem, rows in batch:
            axes = canvas.panel("Evaluations", "Best RMSE", str(problem))
            medians = [
                _draw_search(report, canvas, axes, own) for _, own in rows.groupby("model", sort=False)
            ]
            axes.axhline(optima[problem], zorder=0, **DASHED)
            ceiling = _HIGHEST_MULTIPLE * optima[problem] or np.inf
            shown = np.minimum(np.concatenate([*medians, [optima[problem]]]), ceiling)
            axes.set_ylim(padded(shown, margin=0.08))
            first, last = rows["evaluations"].min(), rows["evaluations"].max()
            if last > _LONGEST_LINEAR_AXIS:
                first_decade = 10 ** int(np.log10(max(1, first)))
                axes.set(xscale="log", xlim=(first_decade, last))
        canvas.key("best known", **DASHED)
        caption = "The best objective so far, up to three times the best known."
        if frame["repeat"].any():
            caption += " Lines are medians of the repeats, and bands their quartiles."
        yield canvas.finish(file_name("convergence", number), caption)


def _draw_search(report: ReportData, canvas: Canvas, axes: Axes, rows: pd.DataFrame) -> Floats:
    """One entry's median over its repeats, which is returned, and their quartiles."""
    label = rows["model"].iloc[0]
    spread = rows.groupby("evaluations")["objective"].quantile(np.array([0.25, 0.5, 0.75])).unstack()
    low, median, high = spread.to_numpy().T
    axes.step(spread.index, median, where="post", color=report.colours[label])
    if rows["repeat"].any():
        axes.fill_between(spread.index, low, high, step="post", color=report.colours[label], alpha=0.18, lw=0)
    canvas.key(f"{label} ({rows['optimizer'].iloc[0]})", color=report.colours[label])
    return median
