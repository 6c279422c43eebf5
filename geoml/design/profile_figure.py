"""A profile as a site investigation report draws it: depth downwards, and a panel for each borehole."""

import math

import numpy as np
from matplotlib.axes import Axes

from geoml.arrays import Floats, Ints
from geoml.design.figure import DESIGN_LINE, design_name
from geoml.design.profile import Profile
from geoml.report.canvas import Canvas, ReportFigure
from geoml.report.figures.marks import padded
from geoml.report.palette import INK, WARNING, colour, tint
from geoml.report.style import PAGE, Style, drawing, render
from geoml.wording import counted, exact_percent

_MOST_COLUMNS = 4
_ONE_PANEL_WIDTH = 4.8  # inches
_PANEL_HEIGHT = 4.4
_LOGARITHMIC_FROM = 100  # times the least value: below that, engineers read strength on a plain axis
_MOST_MARKED = 80  # samples of a panel; a sounding's readings are drawn as lines alone
_RELATION_REACH = 0.5  # of the range of all else: so far does the axis grow for a published relation
_BAND_STRENGTH = 0.18
_PREDICTION: Style = {"color": "C0", "linewidth": 1.3, "marker": "o", "markersize": 2.2}
_DESIGN: Style = DESIGN_LINE | {"color": WARNING, "linewidth": 1.3, "marker": "|", "markersize": 3}
_MEASURED: Style = {"linestyle": "", "marker": "D", "markersize": 4, "color": INK, "markeredgecolor": "white"}
_OUTSIDE: Style = {"linestyle": "", "marker": "x", "markersize": 5, "color": "C5"}


def draw_profile(profile: Profile, extension: str, synthetic: bool) -> bytes:
    with drawing():
        return render(profile_figure(profile, synthetic).figure, extension)


def profile_figure(profile: Profile, synthetic: bool) -> ReportFigure:
    lines = math.ceil(len(profile.panels) / _MOST_COLUMNS)
    columns = math.ceil(len(profile.panels) / lines)
    width = PAGE if columns > 1 else _ONE_PANEL_WIDTH
    canvas = Canvas(f"Profile of {profile.target.label}", synthetic, width, columns)
    for place, (title, rows) in enumerate(profile.panels.items()):
        is_first = place % columns == 0
        axes = canvas.panel(profile.target.label, profile.axis.label if is_first else "", title)
        _draw_model(canvas, axes, profile, rows)
        _draw_evidence(canvas, axes, profile, rows)
        _set_axes(axes, profile)
    canvas.note = _caption(profile)
    return canvas.finish("profile", canvas.note, aspect=_PANEL_HEIGHT * columns / width)


def _draw_model(canvas: Canvas, axes: Axes, profile: Profile, rows: Ints) -> None:
    rows = rows[np.isfinite(profile.column("predicted")[rows])]
    depth = profile.depth[rows]
    predicted, lower, upper, design = (
        profile.column(name)[rows] for name in ("predicted", "lower", "upper", "design")
    )
    marks: Style = {"marker": ""} if len(rows) > _MOST_MARKED else {}
    axes.plot(predicted, depth, zorder=3, **_PREDICTION | marks)
    canvas.key("Prediction", **_PREDICTION)
    if np.isfinite(lower).any():
        axes.fill_betweenx(depth, lower, upper, color=colour(0), alpha=_BAND_STRENGTH, linewidth=0)
        if len(rows) <= _MOST_MARKED:
            axes.hlines(depth, lower, upper, color=colour(0), alpha=_BAND_STRENGTH, linewidth=0.8)
        canvas.swatch(
            f"{exact_percent(profile.level)} interval of one result", tint(colour(0), _BAND_STRENGTH)
        )
    if np.isfinite(design).any():
        axes.plot(design, depth, zorder=3, **_DESIGN | marks)
        canvas.key(design_name(profile.probability, profile.design_of), **_DESIGN)
    if (outside := profile.column("outside_domain")[rows] > 0).any():
        axes.plot(predicted[outside], depth[outside], zorder=4, **_OUTSIDE)
        canvas.key("Outside the training data", **_OUTSIDE)


def _draw_evidence(canvas: Canvas, axes: Axes, profile: Profile, rows: Ints) -> None:
    """The measured results, and the published relations."""
    if np.isfinite(profile.measured[rows]).any():
        axes.plot(profile.measured[rows], profile.depth[rows], zorder=5, markeredgewidth=0.4, **_MEASURED)
        canvas.key("Measured", **_MEASURED)
    for number, (label, values) in enumerate(profile.published.items(), 1):
        if len(known := rows[np.isfinite(values[rows])]):
            style: Style = {"color": colour(number), "linewidth": 0.8, "marker": ".", "markersize": 2}
            axes.plot(values[known], profile.depth[known], **style)
            canvas.key(label, **style)


def _set_axes(axes: Axes, profile: Profile) -> None:
    """Alike in every panel. A relation that lies far from the results runs off the panel."""
    drawn = np.isfinite(profile.depth)
    columns = [profile.column(name) for name in ("predicted", "lower", "upper", "design")]
    values = np.array([profile.measured, *columns])[:, drawn]
    values = values[np.isfinite(values)]
    relations = np.array([each[drawn] for each in profile.published.values()]).ravel()
    if len(values):
        reach = _RELATION_REACH * np.ptp(values)
        values = np.append(
            values, relations[(relations > values.min() - reach) & (relations < values.max() + reach)]
        )
    positive = values[values > 0]
    if profile.log and len(positive) and positive.max() > _LOGARITHMIC_FROM * positive.min():
        axes.set(xscale="log", xlim=np.exp(padded(np.log(positive))))
    elif len(values):
        axes.set_xlim(_limits(values))
    axes.set_ylim(_limits(profile.depth[drawn]))
    axes.yaxis.set_inverted(profile.grows_downwards)
    axes.grid()


def _limits(values: Floats) -> tuple[float, float]:
    """From 0, unless that would leave more than half of the axis empty."""
    low, high = padded(values)
    return (0 if 0 < values.min() < np.ptp(values) else low), high


def _caption(profile: Profile) -> str:
    sentences = [f"Model: {profile.label}. Each sample is predicted from its own inputs."]
    if "site_tests" in profile.answer:
        tests = profile.answer["site_tests"].dropna().unique()
        if len(tests) > 1:
            sentences.append("Each site is corrected by those of its tests that the run holds.")
        elif tests[0]:
            sentences.append(f"It is corrected by {counted(int(tests[0]), 'test')} of the site.")
        else:
            sentences.append("No test of the site has corrected it.")
    if profile.log and profile.design_of == "mean":
        sentences.append("The mean is the geometric one.")
    return " ".join([*sentences, *profile.assumptions])
