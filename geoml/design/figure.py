"""A design chart: curves against one input, or contours over two."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter, MaxNLocator

from geoml.arrays import Floats, Ints, sample_rows
from geoml.design.sweep import Sweep
from geoml.errors import UserError, listed
from geoml.report.palette import FAINT, INK, MUTED, colour
from geoml.report.style import PAGE, SMALL, drawing, mark_synthetic, render

_MOST_SPECIMENS = 3000
_MOST_HELD = 24
_MOST_SHADED = 4
_CONTOURS = 14
_DASHED = (0, (4, 2))


def draw(sweep: Sweep, extension: str, synthetic: bool) -> bytes:
    with drawing():
        figure = Figure(figsize=(PAGE, 4.2), layout="constrained")
        handles = (_contours if sweep.contours else _curves)(figure, sweep)
        figure.legend(handles, [str(each.get_label()) for each in handles], loc="outside upper left", ncols=4)
        figure.supxlabel(textwrap.fill(_caption(sweep), 140), x=0.01, ha="left", size=SMALL, color=MUTED)
        if synthetic:
            mark_synthetic(figure)
        return render(figure, extension)


def _curves(figure: Figure, sweep: Sweep) -> list[Line2D]:
    variables, axes = sweep.variables, figure.subplots()
    levels = variables.columns[sweep.x].levels
    rows, curve_of = _specimens(sweep), _curve_of(sweep)
    close = rows[sweep.close[rows] & (curve_of[rows] >= 0)]
    tested_x, curves = variables.tested[:, sweep.x], []
    axes.scatter(tested_x[rows], variables.measured[rows], s=5, color=FAINT, alpha=0.6, linewidths=0)
    for index, (predicted, design) in enumerate(zip(sweep.predicted, sweep.design, strict=True)):
        shade, own = colour(index), close[curve_of[close] == index]
        shift = 0.0 if levels is None else 0.6 * ((index + 0.5) / len(sweep.across) - 0.5)
        if levels is None:
            axes.plot(sweep.along, predicted, color=shade, linewidth=1.5)
            axes.plot(sweep.along, design, color=shade, linewidth=1, linestyle=_DASHED)
            if len(sweep.across) <= _MOST_SHADED:
                axes.fill_between(sweep.along, design, predicted, color=shade, alpha=0.08, linewidth=0)
        else:
            ends = sweep.along + shift + np.array([[-0.25], [0.25]]) / len(sweep.across)
            axes.plot(ends, [predicted] * 2, color=shade, linewidth=1.5)
            axes.plot(ends, [design] * 2, color=shade, linewidth=1, linestyle=_DASHED)
        axes.scatter(
            tested_x[own] + shift, variables.measured[own], s=14, color=shade, edgecolors="white", zorder=3
        )
        if sweep.second is not None and not np.isnan(predicted).all():
            curves.append(
                Line2D([], [], color=shade, label=variables.text(sweep.second, sweep.across[index]))
            )
    if levels is not None:
        axes.set_xticks(sweep.along, [textwrap.fill(levels[int(code)], 14) for code in sweep.along])
    if sweep.second is not None:
        title = textwrap.fill(variables.columns[sweep.second].label, 24)
        names = [textwrap.fill(str(curve.get_label()), 24) for curve in curves]
        axes.legend(curves, names, title=title, loc="upper left", bbox_to_anchor=(1, 1), alignment="left")
    axes.set(xlabel=_axis(sweep, sweep.x), ylabel=textwrap.fill(variables.schema.target.label, 60))
    if variables.schema.scale.log:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(LogFormatter())
    axes.grid()
    lines = [Line2D([], [], color=INK, label="Prediction")]
    if not np.isnan(sweep.design).all():
        lines.append(Line2D([], [], color=INK, linewidth=1, linestyle=_DASHED, label=_design_name(sweep)))
    return [*lines, *_specimen_keys(len(close), len(rows))]


def _contours(figure: Figure, sweep: Sweep) -> list[Line2D]:
    assert sweep.second is not None
    variables, rows = sweep.variables, _specimens(sweep)
    panels = {"Prediction": sweep.predicted}
    panels |= {} if np.isnan(sweep.design).all() else {_design_name(sweep): sweep.design}
    if (~np.isnan(sweep.predicted)).sum() <= 2 * max(sweep.predicted.shape):
        raise UserError(
            "There is no area to draw contours on: the other inputs leave these two no room to vary apart. "
            "Fix fewer inputs, or draw a curve with --x alone."
        )
    every = np.array(list(panels.values()))
    log = variables.schema.scale.log
    steps = _contour_steps(np.nanmin(every), np.nanmax(every), log)
    norm = LogNorm() if log else None
    grid = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    close = rows[sweep.close[rows]]
    for axes, (title, values) in zip(grid, panels.items(), strict=True):
        filled = axes.contourf(sweep.along, sweep.across, values, steps, norm=norm, cmap="YlGnBu", alpha=0.6)
        _label_contours(axes, sweep, values, steps)
        axes.scatter(*variables.tested[rows][:, [sweep.x, sweep.second]].T, s=3, color=FAINT, linewidths=0)
        axes.scatter(
            *variables.tested[close][:, [sweep.x, sweep.second]].T, s=12, color=INK, edgecolors="white"
        )
        axes.set_title(title, loc="center")
        axes.set_xlabel(_axis(sweep, sweep.x))
        axes.set(xlim=sweep.along[[0, -1]], ylim=sweep.across[[0, -1]])
    grid[0].set_ylabel(_axis(sweep, sweep.second))
    figure.colorbar(
        filled,
        ax=grid,
        label=textwrap.fill(variables.schema.target.label, 60),
        format="%g",
        aspect=30,
        pad=0.02,
    )
    return _specimen_keys(len(close), len(rows))


def _contour_steps(low: float, high: float, log: bool) -> Floats:
    """Round values that span `low` to `high`: 1, 3, 10 and so on over decades, and otherwise even ones."""
    if not log:
        return np.asarray(MaxNLocator(_CONTOURS, steps=[1, 2, 5, 10]).tick_values(low, high))
    if high < 100 * low:
        even = _contour_steps(low, high, log=False)
        return np.where(even > 0, even, float(f"{low / 2:.0e}"))
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    if 2 * len(decades) > _CONTOURS:
        return decades
    return np.union1d(decades, 3 * decades[:-1])


def _label_contours(axes: Axes, sweep: Sweep, values: Floats, steps: Floats) -> None:
    if len(crossed := steps[(steps > np.nanmin(values)) & (steps < np.nanmax(values))]):
        lines = axes.contour(
            sweep.along, sweep.across, values, crossed, colors=INK, linewidths=0.5, linestyles="-"
        )
        axes.clabel(lines, fmt="%g", fontsize=SMALL)


def _specimens(sweep: Sweep) -> Ints:
    """The rows that lie within the chart's axes."""
    values = sweep.variables.tested[:, sweep.x]
    within = (values >= sweep.along[0]) & (values <= sweep.along[-1])
    rows = np.flatnonzero(within)
    return rows[sample_rows(len(rows), _MOST_SPECIMENS)]


def _curve_of(sweep: Sweep) -> Ints:
    """The curve that each specimen belongs to, or -1."""
    if sweep.second is None:
        return np.zeros(len(sweep.variables.tested), dtype=int)
    space = sweep.variables.space
    gaps = np.abs(sweep.variables.tested[:, [sweep.second]] - sweep.across)
    reach = 0.05 * space.span[sweep.second] if space.levels[sweep.second] is None else 0
    return np.where(gaps.min(axis=1) <= reach, gaps.argmin(axis=1), -1)


def _specimen_keys(close: int, drawn: int) -> list[Line2D]:
    keys = [(close, INK, 3.5, "Specimens near these settings"), (drawn - close, FAINT, 2, "Other specimens")]
    return [
        Line2D([], [], linestyle="", marker="o", markersize=size, color=shade, label=label)
        for count, shade, size, label in keys
        if count
    ]


def _axis(sweep: Sweep, index: int) -> str:
    return textwrap.fill(sweep.variables.columns[index].label, 55)


def _design_name(sweep: Sweep) -> str:
    return f"Design value ({100 * sweep.probability:g} % below)"


def _caption(sweep: Sweep) -> str:
    variables = sweep.variables
    held = [f"{variables.columns[i].label} = {variables.text(i, value)}" for i, value in sweep.held.items()]
    sentences = [f"Model: {sweep.label}."]
    sentences += [f"Held: {listed(held, _MOST_HELD)}."] if held else []
    sentences += [f"Kept: {listed(sweep.relations, 3)}."] if sweep.relations else []
    return " ".join([*sentences, "Nothing is drawn outside the training data."])
