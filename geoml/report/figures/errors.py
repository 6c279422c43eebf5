"""The distribution of each model's errors."""

from collections.abc import Iterable, Iterator

import numpy as np
from matplotlib.axes import Axes

from geoml.arrays import Floats
from geoml.evaluation.diagnostics import percentage_errors, rec_area, rec_curve
from geoml.report.canvas import Canvas, ReportFigure, file_name, in_batches
from geoml.report.figures.marks import (
    DASHED,
    HEADROOM,
    PART_COLOURS,
    bin_edges,
    histogram,
    padded,
    within_fences,
)
from geoml.report.palette import FAINT, INK, MUTED, tint
from geoml.report.report_data import ReportData
from geoml.report.style import Style
from geoml.wording import rounded

_MOST_STEPS = 300  # of a REC curve
_PANELS = 6
_NORMAL_REACH = 2.8  # how far a fitted normal is drawn, in SDs
_FAR_OUTLIER = 4  # interquartile ranges beyond a quartile
_NORMAL_IQR = 1.34  # the interquartile range of a normal, in SDs
# In rows of the panel: what a model's violins take together, and where above its middle they start.
_VIOLINS_HEIGHT = 0.84
_VIOLINS_TOP = 0.46
_FAINTEST_DENSITY = 0.01  # that is drawn, as a share of the peak


def _errors(report: ReportData) -> dict[str, Floats]:
    errors = {label: report.predictions(label).known().errors for label in report.labels}
    return {label: values for label, values in errors.items() if len(values)}


def error_histograms(report: ReportData) -> Iterator[ReportFigure]:
    for number, batch in in_batches(list(_errors(report).items()), _PANELS):
        canvas = Canvas(f"Errors on the {report.starred(report.part)} rows", report.synthetic, columns=2)
        for label, errors in batch:
            draw_errors(report, canvas, errors, label, tint(report.colours[label], 0.75))
        canvas.note = report.star_note([report.part])
        caption = "Histograms of predicted less measured, each with the normal of the same mean and SD."
        yield canvas.finish(file_name("error_histograms", number), caption, aspect=0.62)


def draw_errors(report: ReportData, canvas: Canvas, errors: Floats, title: str, colour: str) -> None:
    """A panel with their histogram and the fitted normal."""
    mean = errors.mean()
    sd = errors.std(ddof=1) if len(errors) > 1 else 0
    shown_mean = mean if abs(mean) > sd / 1000 else 0
    x = f"{report.with_unit('Error')}\nmean {report.amount(shown_mean)}, SD {report.amount(sd)}"
    axes = canvas.panel(x, "Rows", title)
    normal_ends = mean + np.array([-_NORMAL_REACH, _NORMAL_REACH]) * sd
    edges = bin_edges(len(errors), *padded(errors, normal_ends, margin=0.01))
    histogram(axes, errors, edges, colour)
    if sd > 1e-9 * (edges[-1] - edges[0]):
        _draw_normal(axes, mean, sd, len(errors), edges)
    canvas.key("fitted normal", color=INK, linewidth=0.8)


def _draw_normal(axes: Axes, mean: float, sd: float, count: int, edges: Floats) -> None:
    """The rows that a bin would hold if `count` errors were normal."""
    x = np.linspace(edges[0], edges[-1], 60)
    density = np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
    expected = density * count * (edges[1] - edges[0])
    axes.plot(x, expected, color=INK, linewidth=0.8)
    axes.set_ylim(0, max(axes.get_ylim()[1], HEADROOM * expected.max()))


def _percentages(report: ReportData) -> dict[str, dict[str, Floats]]:
    """Percentage errors by model and part, where there are any."""
    found: dict[str, dict[str, Floats]] = {}
    for label in report.labels:
        for part in report.parts:
            known = report.predictions_in_units(label, part).known()
            values = percentage_errors(known.measured, known.predicted)
            if len(values):
                found.setdefault(label, {})[part] = values
    return found


def _limits(samples: Iterable[Floats]) -> tuple[float, float]:
    """Wide enough for 0, and for each sample less the far outliers that a measured value near 0 makes."""
    near = [values[within_fences(values, _FAR_OUTLIER)] for values in samples]
    return padded(np.array([-0.1, 0.1]), *near, margin=0.08)


def _hidden_note(panels: list[list[Floats]]) -> str:
    hidden = total = 0
    for samples in panels:
        pooled = np.concatenate(samples)
        hidden += int((pooled.clip(*_limits(samples)) != pooled).sum())
        total += len(pooled)
    return f" Values beyond the axis: {hidden:,} of {total:,}." if hidden else ""


def percentage_histograms(report: ReportData) -> Iterator[ReportFigure]:
    models = list(_percentages(report).items())
    for number, batch in in_batches(models, _PANELS):
        canvas = Canvas("Percentage errors by part", report.synthetic, columns=2)
        for label, by_part in batch:
            axes = canvas.panel("Error (%)", "Rows (%)", label)
            edges = bin_edges(2 * report.headline.rows, *_limits(by_part.values()))
            for part, values in by_part.items():
                shares = 100 * np.histogram(values, edges)[0] / len(values)
                colour = PART_COLOURS[part]
                if part == report.parts[0]:
                    axes.stairs(shares, edges, fill=True, color=tint(report.colours[label], 0.4))
                    canvas.key(
                        f"{report.starred(part)} (filled)", color=FAINT, linewidth=5, solid_capstyle="butt"
                    )
                else:
                    axes.stairs(shares, edges, color=colour, linewidth=0.9)
                    canvas.key(report.starred(part), color=colour)
        canvas.note = report.star_note(report.parts)
        caption = "Errors as a percentage of the measured value."
        caption += _hidden_note([list(by_part.values()) for _, by_part in batch])
        yield canvas.finish(file_name("percentage_histograms", number), caption, aspect=0.62)


def kernel_density(values: Floats, at: Floats) -> Floats:
    """A Gaussian kernel estimate with Silverman's bandwidth, from binned values, scaled to a peak of 1.

    The bandwidth is 0.9 min(SD, IQR / 1.34) n^(-1/5) (Silverman 1986), and at least one step of `at`.
    """
    first, third = np.quantile(values, [0.25, 0.75])
    spread = min(values.std(), (third - first) / _NORMAL_IQR)
    step = at[1] - at[0]
    bandwidth = max(0.9 * spread * len(values) ** -0.2, step)
    counts = np.histogram(values, len(at), (at[0] - step / 2, at[-1] + step / 2))[0]
    density = np.exp(-(((at[:, None] - at) / bandwidth) ** 2) / 2) @ counts
    return density / (density.max() or 1)


def violins(report: ReportData) -> Iterator[ReportFigure]:
    models = _percentages(report)
    if not models:
        return
    samples = [values for by_part in models.values() for values in by_part.values()]
    at = np.linspace(*_limits(samples), 101)
    height = _VIOLINS_HEIGHT / len(report.parts)
    canvas = Canvas("Half-violins of percentage error", report.synthetic)
    axes = canvas.rows(list(models), "Error (%)")
    axes.axvline(0, zorder=0, **DASHED)
    for place, (label, by_part) in enumerate(models.items()):
        for part, values in by_part.items():
            base = place - _VIOLINS_TOP + (report.parts.index(part) + 1) * height
            strength = report.colour_strength(part)
            density = kernel_density(values, at)
            outline = np.where(density > _FAINTEST_DENSITY, base - 0.85 * height * density, np.nan)
            axes.fill_between(at, base, outline, color=tint(report.colours[label], strength), linewidth=0)
            quartiles = np.quantile(values, [0.25, 0.5, 0.75])
            axes.plot(quartiles, [base] * 3, "o-", color=INK, linewidth=0.8, markersize=1.8, markevery=[1])
            canvas.swatch(report.starred(part), tint(MUTED, strength))
    axes.set_xlim(at[0], at[-1])
    canvas.note = report.star_note(report.parts)
    caption = "The density of percentage errors in each part, above its median and quartiles."
    caption += _hidden_note([samples])
    yield canvas.finish("percentage_violins", caption, row_height=0.12 + 0.14 * len(report.parts))


def rec_curves(report: ReportData) -> Iterator[ReportFigure]:
    by_model = _errors(report)
    if not by_model:
        return
    limit = max(float(np.abs(errors).max()) for errors in by_model.values())
    canvas = Canvas(f"REC curves, {report.starred(report.part)} rows", report.synthetic)
    axes = canvas.panel(report.with_unit("Tolerance"), "Rows within it (%)")
    for label, errors in by_model.items():
        tolerances, shares = rec_curve(errors, limit)
        kept = np.unique([*np.linspace(0, len(errors), _MOST_STEPS).astype(int), len(errors) + 1])
        style: Style = {"color": report.colours[label], "linewidth": 0.9, "zorder": 2}
        if label == report.selected:
            style |= {"linewidth": 1.6, "zorder": 3}
        axes.step(tolerances[kept], 100 * shares[kept], where="post", **style)
        canvas.key(f"{label}: {rounded(rec_area(errors, limit))}", **style)
    axes.set(xlim=(0, limit or 1), ylim=(0, 102))
    axes.grid()
    canvas.note = f"Areas under the curves, up to {rounded(limit)}. {report.star_note([report.part])}"
    caption = "Regression error characteristic: the share of rows predicted within each tolerance."
    yield canvas.finish("rec_curves", f"{caption} A larger area is better.")
