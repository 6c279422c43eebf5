"""How the searches converged."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geoml.arrays import Floats
from geoml.report.canvas import Canvas, ReportFigure, file_name, in_batches
from geoml.report.figures.marks import DASHED, padded
from geoml.report.report_data import ReportData


def convergence(f: ReportData) -> Iterator[ReportFigure]:
    if (frame := f.table("convergence")).empty:
        return
    frame = frame[np.isfinite(frame["objective"])]
    optima = f.table("optimizers").groupby("problem")["best_known"].min()
    for number, batch in in_batches(list(frame.groupby("problem", sort=False)), 6):
        canvas = Canvas("Convergence of the optimizers", f.synthetic, columns=2)
        for problem, rows in batch:
            axes = canvas.panel("Evaluations", "Best RMSE", str(problem))
            medians = [_draw(f, canvas, axes, own) for _, own in rows.groupby("model", sort=False)]
            axes.axhline(optima[problem], zorder=0, **DASHED)
            # A first guess can be far enough off to flatten all that follows.
            shown = np.minimum(np.concatenate([*medians, [optima[problem]]]), 3 * optima[problem] or np.inf)
            axes.set_ylim(padded(shown, margin=0.08))
            if (last := rows["evaluations"].max()) > 300:
                axes.set(xscale="log", xlim=(10 ** int(np.log10(max(1, rows["evaluations"].min()))), last))
        canvas.key("best known", **DASHED)
        caption = "The best objective so far, up to three times the best known."
        caption += " Lines are medians of the repeats, and bands their quartiles." * bool(
            frame["repeat"].any()
        )
        yield canvas.plate(file_name("convergence", number), caption)


def _draw(f: ReportData, canvas: Canvas, axes: Axes, rows: pd.DataFrame) -> Floats:
    label = rows["model"].iloc[0]
    spread = rows.groupby("evaluations")["objective"].quantile(np.array([0.25, 0.5, 0.75])).unstack()
    low, median, high = spread.to_numpy().T
    axes.step(spread.index, median, where="post", color=f.colours[label])
    if rows["repeat"].any():
        axes.fill_between(spread.index, low, high, step="post", color=f.colours[label], alpha=0.18, lw=0)
    canvas.key(f"{label} ({rows['optimizer'].iloc[0]})", color=f.colours[label])
    return median
