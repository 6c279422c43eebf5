"""A design chart: curves against one input, or contours over two."""

from itertools import pairwise

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.contour import ContourSet
from matplotlib.ticker import MaxNLocator

from geoml.arrays import Floats, Ints, sample_rows
from geoml.design.sweep import Sweep
from geoml.errors import UserError, listed
from geoml.report.canvas import Canvas, ReportFigure
from geoml.report.explain import needs_log_axis
from geoml.report.lettering import wrapped
from geoml.report.palette import FAINT, INK, colour, tint
from geoml.report.style import PAGE, SMALL, Style, drawing, magnification, render
from geoml.wording import as_measured, significant

_MOST_SPECIMENS = 3000
_MOST_HELD = 24
_MOST_SHADED = 4
_CONTOURS = 14
_PANEL_HEIGHT = 3.5  # inches, roughly
_NAMES_WIDTH = 5.5  # inches that the names of categories share
_DASHES_WIDTH = 0.6  # of a category's place, for all curves
_NEAR_A_CURVE = 0.05  # of the second input's range
DESIGN_LINE: Style = {"linewidth": 1, "linestyle": (0, (4, 2))}


def draw_chart(sweep: Sweep, extension: str, synthetic: bool) -> bytes:
    with drawing():
        return render(_figure(sweep, synthetic).figure, extension)


def _figure(sweep: Sweep, synthetic: bool) -> ReportFigure:
    canvas = Canvas(f"Design chart of {sweep.variables.schema.target.label}", synthetic, PAGE, columns=2)
    if sweep.contours:
        _draw_contours(canvas, sweep)
    else:
        _draw_curves(canvas, sweep)
    canvas.note = _caption(sweep)
    finished = canvas.finish("chart", canvas.note, aspect=_PANEL_HEIGHT * len(canvas.panels) / PAGE)
    # A label cuts a gap of its own width in its line, and so must wait for the panel's size.
    for lines in finished.figure.findobj(ContourSet):
        if not lines.filled:
            lines.clabel(fmt=as_measured, fontsize=SMALL * magnification())
    return finished


def _draw_curves(canvas: Canvas, sweep: Sweep) -> None:
    variables = sweep.variables
    column = variables.columns[sweep.x]
    axes = canvas.panel(column.label, variables.schema.target.label, numbered="y" if column.levels else "xy")
    canvas.key("Prediction", color=INK)
    if not np.isnan(sweep.design).all():
        canvas.key(design_name(sweep.probability, sweep.design_of), color=INK, **DESIGN_LINE)
    rows = _specimens(sweep)
    curve_of = _curve_of(sweep)
    close = rows[sweep.close[rows] & (curve_of[rows] >= 0)]
    tested_x = variables.tested[:, sweep.x]
    axes.scatter(tested_x[rows], variables.measured[rows], s=5, color=FAINT, alpha=0.6, linewidths=0)
    for curve, value in enumerate(sweep.across):
        x = tested_x
        if column.levels:
            x = tested_x + _draw_dashes(axes, sweep, curve)
        else:
            _draw_curve(axes, sweep, curve)
        own = close[curve_of[close] == curve]
        axes.scatter(x[own], variables.measured[own], s=14, color=colour(curve), edgecolors="white", zorder=3)
        if sweep.second is not None and not np.isnan(sweep.predicted[curve]).all():
            canvas.swatch(_setting(sweep, sweep.second, value), colour(curve))
    if column.levels:
        room = _NAMES_WIDTH / len(sweep.along)
        axes.set_xticks(sweep.along, [wrapped(column.levels[int(code)], room) for code in sweep.along])
    else:
        axes.set_xscale(_scale_of(sweep.along))
    if variables.schema.scale.log:
        axes.set_yscale("log")
    axes.grid()
    _key_specimens(canvas, len(close), len(rows))


def _scale_of(points: Floats) -> str:
    return "log" if needs_log_axis(points) else "linear"


def _draw_curve(axes: Axes, sweep: Sweep, curve: int) -> None:
    predicted = sweep.predicted[curve]
    design = sweep.design[curve]
    axes.plot(sweep.along, predicted, color=colour(curve), linewidth=1.5)
    axes.plot(sweep.along, design, color=colour(curve), **DESIGN_LINE)
    if len(sweep.across) <= _MOST_SHADED:
        axes.fill_between(sweep.along, design, predicted, color=colour(curve), alpha=0.08, linewidth=0)


def _draw_dashes(axes: Axes, sweep: Sweep, curve: int) -> float:
    """A curve over categories is a dash at each, beside the other curves'. Returns its shift along x."""
    curves = len(sweep.across)
    shift = _DASHES_WIDTH * ((curve + 0.5) / curves - 0.5)
    ends = sweep.along + shift + np.array([[-0.25], [0.25]]) / curves
    axes.plot(ends, [sweep.predicted[curve]] * 2, color=colour(curve), linewidth=1.5)
    axes.plot(ends, [sweep.design[curve]] * 2, color=colour(curve), **DESIGN_LINE)
    return shift


def _draw_contours(canvas: Canvas, sweep: Sweep) -> None:
    assert sweep.second is not None
    if (~np.isnan(sweep.predicted)).sum() <= 2 * max(sweep.predicted.shape):
        raise UserError(
            "There is no area to draw contours on: the other inputs leave these two no room to vary apart. "
            "Fix fewer inputs, or draw a curve with --x alone."
        )
    variables = sweep.variables
    panels = {"Prediction": sweep.predicted}
    if not np.isnan(sweep.design).all():
        panels[design_name(sweep.probability, sweep.design_of)] = sweep.design
    every = np.array(list(panels.values()))
    steps = _contour_steps(np.nanmin(every), np.nanmax(every), variables.schema.scale.log)
    shades = [tint(to_hex(shade), 0.6) for shade in colormaps["YlGnBu"](np.linspace(0, 1, len(steps) - 1))]
    rows = _specimens(sweep)
    close = rows[sweep.close[rows]]
    tested = variables.tested[:, [sweep.x, sweep.second]]
    for title, values in panels.items():
        axes = canvas.panel(variables.columns[sweep.x].label, variables.columns[sweep.second].label, title)
        axes.set(xscale=_scale_of(sweep.along), yscale=_scale_of(sweep.across))
        axes.contourf(sweep.along, sweep.across, values, steps, colors=shades)
        axes.scatter(tested[rows, 0], tested[rows, 1], s=3, color=FAINT, linewidths=0)
        axes.scatter(tested[close, 0], tested[close, 1], s=12, color=INK, edgecolors="white")
        axes.set(xlim=sweep.along[[0, -1]], ylim=sweep.across[[0, -1]])
        _draw_contour_lines(axes, sweep, values, steps)
    for (low, high), shade in zip(pairwise(steps), shades, strict=True):
        canvas.swatch(f"{as_measured(low)} to {as_measured(high)}", shade)
    _key_specimens(canvas, len(close), len(rows))


def _contour_steps(low: float, high: float, log: bool) -> Floats:
    """Round values that span `low` to `high`: 1, 3, 10 and so on over decades, and otherwise even ones."""
    if not log:
        return np.asarray(MaxNLocator(_CONTOURS, steps=[1, 2, 5, 10]).tick_values(low, high))
    if high < 100 * low:
        even = _contour_steps(low, high, log=False)
        return np.where(even > 0, even, significant(low / 2, 1))
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    if 2 * len(decades) > _CONTOURS:
        return decades
    return np.union1d(decades, 3 * decades[:-1])


def _draw_contour_lines(axes: Axes, sweep: Sweep, values: Floats, steps: Floats) -> None:
    crossed = steps[(steps > np.nanmin(values)) & (steps < np.nanmax(values))]
    if len(crossed):
        axes.contour(sweep.along, sweep.across, values, crossed, colors=INK, linewidths=0.5, linestyles="-")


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
    reach = _NEAR_A_CURVE * space.span[sweep.second] if space.levels[sweep.second] is None else 0
    return np.where(gaps.min(axis=1) <= reach, gaps.argmin(axis=1), -1)


def _key_specimens(canvas: Canvas, close: int, drawn: int) -> None:
    if close:
        canvas.key("Specimens near these settings", linestyle="", marker="o", markersize=3.5, color=INK)
    if drawn > close:
        canvas.key("Other specimens", linestyle="", marker="o", markersize=2, color=FAINT)


def _setting(sweep: Sweep, index: int, value: float) -> str:
    return f"{sweep.variables.columns[index].label} = {sweep.variables.text(index, value)}"


def design_name(probability: float, design_of: str) -> str:
    what = "Design value of the mean" if design_of == "mean" else "Design value"
    return f"{what} ({100 * probability:g} % fractile)"


def _caption(sweep: Sweep) -> str:
    sentences = [f"Model: {sweep.label}."]
    if sweep.held:
        held = [_setting(sweep, index, value) for index, value in sweep.held.items()]
        sentences.append(f"Held: {listed(held, _MOST_HELD)}.")
    if sweep.moving:
        moving = [sweep.variables.columns[index].label for index in sweep.moving]
        sentences.append(f"Moving with the axes, as in the training rows: {listed(moving, _MOST_HELD)}.")
    if sweep.relations:
        sentences.append(f"Kept: {listed(sweep.relations, 3)}.")
    return " ".join([*sentences, *sweep.assumptions, "Nothing is drawn outside the training data."])
