"""The distribution of each model's errors."""

from collections.abc import Iterable, Iterator

import numpy as np

from geoml.arrays import Floats
from geoml.evaluation.diagnostics import percentage_errors, rec_area, rec_curve
from geoml.report.canvas import Canvas, ReportFigure, file_name, in_batches
from geoml.report.figures.marks import DASHED, PART_COLOURS, Look, bin_edges, histogram, padded
from geoml.report.palette import FAINT, INK, MUTED, tint
from geoml.report.report_data import ReportData
from geoml.wording import rounded

_MOST_STEPS = 300


def _errors(f: ReportData) -> dict[str, Floats]:
    return {label: errors for label in f.labels if len(errors := f.of(label).known().errors)}


def error_histograms(f: ReportData) -> Iterator[ReportFigure]:
    for number, batch in in_batches(list(_errors(f).items()), 6):
        canvas = Canvas(f"Errors on the {f.starred(f.part)} rows", f.synthetic, columns=2)
        for label, errors in batch:
            mean, sd = errors.mean(), errors.std(ddof=1) if len(errors) > 1 else 0
            x = f"{f.in_units('Error')}\nmean {f.amount(mean * (abs(mean) > sd / 1000))}, SD {f.amount(sd)}"
            axes = canvas.panel(x, "Rows", label)
            edges = bin_edges(len(errors), *padded(errors, mean + np.array([-2.8, 2.8]) * sd, margin=0.01))
            histogram(axes, errors, edges, tint(f.colours[label], 0.75))
            if sd > 1e-9 * (edges[-1] - edges[0]):
                at = np.linspace(edges[0], edges[-1], 60)
                density = np.exp(-(((at - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
                expected = density * len(errors) * (edges[1] - edges[0])
                axes.plot(at, expected, color=INK, linewidth=0.8)
                axes.set_ylim(0, max(axes.get_ylim()[1], 1.08 * expected.max()))
        canvas.key("fitted normal", color=INK, linewidth=0.8)
        canvas.note = f.star_note([f.part])
        caption = "Histograms of predicted less measured, each with the normal of the same mean and SD."
        yield canvas.plate(file_name("error_histograms", number), caption, shape=0.62)


def _percentages(f: ReportData, label: str) -> dict[str, Floats]:
    known = {part: f.of(label, part).known() for part in f.parts}
    found = {part: percentage_errors(each.measured, each.predicted) for part, each in known.items()}
    return {part: values for part, values in found.items() if len(values)}


def _limits(samples: Iterable[Floats]) -> tuple[float, float]:
    """Wide enough for 0, and for each sample less the far outliers that a measured value near 0 makes."""
    near = [np.array([-0.1, 0.1])]
    for values in samples:
        first, third = np.quantile(values, [0.25, 0.75])
        near.append(values[np.abs(values - (first + third) / 2) <= 4.5 * (third - first)])
    return padded(*near, margin=0.08)


def _beyond(panels: list[list[Floats]]) -> str:
    hidden = [(pooled := np.concatenate(samples)).clip(*_limits(samples)) != pooled for samples in panels]
    count, total = sum(map(np.sum, hidden)), sum(map(len, hidden))
    return f" Values beyond the axis: {count:,} of {total:,}." * bool(count)


def percentage_histograms(f: ReportData) -> Iterator[ReportFigure]:
    models = [(label, by_part) for label in f.labels if (by_part := _percentages(f, label))]
    for number, batch in in_batches(models, 6):
        canvas = Canvas("Percentage errors by part", f.synthetic, columns=2)

        for label, by_part in batch:
            axes = canvas.panel("Error (%)", "Rows (%)", label)
            edges = bin_edges(2 * f.headline.rows, *_limits(by_part.values()))
            for part, values in by_part.items():
                shares = 100 * np.histogram(values, edges)[0] / len(values)
                colour = PART_COLOURS[part]
                if part == f.parts[0]:
                    axes.stairs(shares, edges, fill=True, color=tint(f.colours[label], 0.4))
                    canvas.key(f"{f.starred(part)} (filled)", color=FAINT, linewidth=5, solid_capstyle="butt")
                else:
                    axes.stairs(shares, edges, color=colour, linewidth=0.9)
                    canvas.key(f.starred(part), color=colour)
        canvas.note = f.star_note(f.parts)
        caption = "Errors as a percentage of the measured value."
        caption += _beyond([list(by_part.values()) for _, by_part in batch])
        yield canvas.plate(file_name("percentage_histograms", number), caption, shape=0.62)


def _density(values: Floats, at: Floats) -> Floats:
    """A Gaussian kernel estimate with Silverman's bandwidth, from binned values, scaled to a peak of 1."""
    first, third = np.quantile(values, [0.25, 0.75])
    spread = min(values.std(), (third - first) / 1.34)
    step = at[1] - at[0]
    bandwidth = max(0.9 * spread * len(values) ** -0.2, step)
    counts = np.histogram(values, len(at), (at[0] - step / 2, at[-1] + step / 2))[0]
    density = np.exp(-(((at[:, None] - at) / bandwidth) ** 2) / 2) @ counts
    return density / (density.max() or 1)


def violins(f: ReportData) -> Iterator[ReportFigure]:
    models = {label: by_part for label in f.labels if (by_part := _percentages(f, label))}
    if not models:
        return
    samples = [values for by_part in models.values() for values in by_part.values()]
    at, height = np.linspace(*_limits(samples), 101), 0.84 / len(f.parts)
    canvas = Canvas("Half-violins of percentage error", f.synthetic)
    axes = canvas.rows(list(models), "Error (%)")
    axes.axvline(0, zorder=0, **DASHED)
    for place, (label, by_part) in enumerate(models.items()):
        for part, values in by_part.items():
            base, strength = place - 0.46 + (f.parts.index(part) + 1) * height, f.strength(part)
            density = _density(values, at)
            outline = np.where(density > 0.01, base - 0.85 * height * density, np.nan)
            axes.fill_between(at, base, outline, color=tint(f.colours[label], strength), linewidth=0)
            quartiles = np.quantile(values, [0.25, 0.5, 0.75])
            axes.plot(quartiles, [base] * 3, "o-", color=INK, linewidth=0.8, markersize=1.8, markevery=[1])
            canvas.swatch(f.starred(part), tint(MUTED, strength))
    axes.set_xlim(at[0], at[-1])
    canvas.note = f.star_note(f.parts)
    caption = "The density of percentage errors in each part, above its median and quartiles."
    caption += _beyond([samples])
    yield canvas.plate("percentage_violins", caption, row=0.12 + 0.14 * len(f.parts))


def rec_curves(f: ReportData) -> Iterator[ReportFigure]:
    if not (by_model := _errors(f)):
        return
    limit = max(float(np.abs(errors).max()) for errors in by_model.values())
    canvas = Canvas(f"REC curves, {f.starred(f.part)} rows", f.synthetic)
    axes = canvas.panel(f.in_units("Tolerance"), "Rows within it (%)")
    for label, errors in by_model.items():
        tolerances, shares = rec_curve(errors, limit)
        kept = np.unique([*np.linspace(0, len(errors), _MOST_STEPS).astype(int), len(errors) + 1])
        chosen = label == f.selected
        look: Look = {"color": f.colours[label], "linewidth": 1.6 if chosen else 0.9, "zorder": 2 + chosen}
        axes.step(tolerances[kept], 100 * shares[kept], where="post", **look)
        canvas.key(f"{label}: {rounded(rec_area(errors, limit))}", **look)
    axes.set(xlim=(0, limit or 1), ylim=(0, 102))
    axes.grid()
    canvas.note = f"Areas under the curves, up to {rounded(limit)}. {f.star_note([f.part])}"
    caption = "Regression error characteristic: the share of rows predicted within each tolerance."
    yield canvas.plate("rec_curves", f"{caption} A larger area is better.")
