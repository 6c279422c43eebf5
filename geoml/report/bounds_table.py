"""An equation's interval and design value as a table that a spreadsheet can interpolate in.

A bound is the prediction plus a score times the scale of the errors (`evaluation.intervals`). The scale
can also depend on the tests nearest to a row, which no cell knows. The table then takes the scale of an
average place, raised until it is at least that of every training row.
"""

from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats
from geoml.evaluation.formula_bounds import FormulaCalibration
from geoml.evaluation.intervals import Calibration
from geoml.report.answer import FRACTILE
from geoml.report.report_data import ReportData
from geoml.runs.model import LEVEL
from geoml.wording import percent

_POINTS = 200
# How far the table reaches beyond the training rows' predictions, as a share of their range.
_REACH = 0.5
_ROUNDING = 1e-6
_EXACT = 0.01  # scales that differ by less than this share count as equal


class BoundsTable(NamedTuple):
    """In the target's units."""

    predicted: Floats  # rising
    bounds: dict[str, Floats]  # by heading
    exact: bool  # whether it gives what `predict` gives, on every training row


def bounds_table(report: ReportData, label: str) -> BoundsTable | None:
    """None where the run has too few rows for any bound."""
    calibration = report.models.calibrations[label]
    X = report.X[report.train]
    X = X[~report.models.lacks_an_input(label, X)]
    if not len(X):
        return None
    predicted, scales = report.models.predict(label, X)
    known = np.isfinite(predicted) & (scales > 0)
    if not known.any():
        return None
    predicted = predicted[known]
    scales = scales[known]
    reach = _REACH * np.ptp(predicted) or 1.0
    grid = np.linspace(predicted.min() - reach, predicted.max() + reach, _POINTS)
    if isinstance(calibration, FormulaCalibration) and calibration.student:
        # The scale is known at these few rows alone. A cell may round them a little differently.
        ends = [predicted.min() - _ROUNDING * reach, predicted.max() + _ROUNDING * reach]
        grid = np.union1d(predicted, ends)
    grid = np.unique(report.scale.clip(grid))
    grid = grid[np.diff(grid, prepend=-np.inf) > _ROUNDING * reach / 2]  # no step is mere rounding
    ratios = scales / _usual_scales(calibration, predicted, predicted, scales)
    exact = bool(np.abs(ratios - 1).max() < _EXACT)
    margin = 1.0 if exact else float(ratios.max())
    bounds = _bounds(calibration, grid, margin * _usual_scales(calibration, grid, predicted, scales))
    bounds = {heading: values for heading, values in bounds.items() if np.isfinite(values).any()}
    if not bounds:
        return None
    usable = np.isfinite(list(bounds.values())).all(axis=0)
    if usable.sum() < 2:
        return None
    in_units = {heading: report.scale.back(values[usable]) for heading, values in bounds.items()}
    return BoundsTable(report.scale.back(grid[usable]), in_units, exact)


def _bounds(calibration: Calibration, predicted: Floats, scales: Floats) -> dict[str, Floats]:
    lower, upper = calibration.interval(predicted, scales, LEVEL)
    return {
        f"{percent(LEVEL)} interval, lower": lower,
        f"{percent(LEVEL)} interval, upper": upper,
        f"Design value ({percent(FRACTILE)})": calibration.quantile(predicted, scales, FRACTILE),
    }


def _usual_scales(calibration: Calibration, grid: Floats, predicted: Floats, scales: Floats) -> Floats:
    """The scale at each prediction of the `grid`, given the `scales` at the training rows."""
    if isinstance(calibration, FormulaCalibration):
        if calibration.student:
            return _students_scales(grid, predicted, scales, len(calibration.student.linearisation.columns))
        grid = calibration.correction.centre(grid)
    return calibration.scale.usual(grid) if calibration.scale else np.ones(len(grid))


def _students_scales(grid: Floats, predicted: Floats, scales: Floats, inputs: int) -> Floats:
    """Student's scale grows away from the middle of the data.

    With several inputs the prediction does not tell how far out a row lies, and the largest is taken.
    """
    order = np.argsort(predicted)
    if inputs > 1:
        scales = np.full(len(scales), scales.max())
    return np.interp(grid, predicted[order], scales[order])
