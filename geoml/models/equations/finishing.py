"""From the coefficients of the search to those that are printed: least squares on all rows, then rounding."""

from dataclasses import replace

import numpy as np

from geoml.arrays import Floats, Ints, Mask
from geoml.models.curves.descent import descend
from geoml.models.curves.problem import Problem
from geoml.models.curves.projection import Projection
from geoml.models.equations.criterion import EXACT
from geoml.models.equations.search import Front
from geoml.models.equations.writing import Written
from geoml.wording import significant

_POLISH_STEPS = 12
_POLISH_TOLERANCE = 1e-6
_LEEWAY = 2.0  # the factor by which least squares may move an exponent or an inner constant
_MOST_SPOILED = 0.01  # of the sum of squares, by rounding
_ATTEMPTS = 4  # at rounding, each with a tenth of the last one's allowance
_MOST_DIGITS = 17
_RIDGE = 1e-12
_DIFFERENCE = 1e-6  # of a coefficient


def problem_of(written: Written, front: Front, rows: Ints | slice) -> Problem:
    """Of these measured rows, and the search's synthetic ones.

    Each factor keeps the direction in which it was admitted, and the limit on its steepness.
    """
    inputs = front.criterion.library.inputs
    sample = inputs.sample
    searched = front.criterion.rows
    X = np.vstack([sample.X[rows], inputs.nearby[: len(searched.y) - searched.measured]])
    columns = {name: X[:, column] for name, column in written.columns.items()}
    synthetic = searched.y[searched.measured :] * searched.unit
    y = np.append(sample.y[rows], np.exp(synthetic) if sample.log else synthetic)
    ends = np.sort([written.values / _LEEWAY, written.values * _LEEWAY], axis=0)
    ends = ends.clip(-written.largest, written.largest)
    ends[:, written.is_amplitude] = [[-np.inf], [np.inf]]
    weights = np.ones(len(sample.y))
    if len(inputs.rows) == len(sample.y):  # a table too long to search whole has rows to spare
        weights[inputs.rows] = searched.root_weights[: searched.measured] ** 2
    weights = np.append(weights[rows], searched.root_weights[searched.measured :] ** 2)
    problem = Problem(written.root, written.names, columns, y, ends[0], ends[1], weights)
    return problem.in_logs() if sample.log else problem


def polished(written: Written, problem: Problem, front: Front) -> Written:
    """At the least-squares optimum nearby, unless that would no longer be admitted."""
    inputs = front.criterion.library.inputs
    log = inputs.sample.log
    projection = Projection(problem, written.is_amplitude & (not log))
    (values,), (cost,) = descend(projection, written.values[None], _POLISH_STEPS, _POLISH_TOLERANCE)
    refitted = replace(written, values=values)
    on_probes = refitted.at(inputs.probes[0])
    if log:
        on_probes = np.log(on_probes)
    stays_near = front.criterion.stays_near(on_probes / front.criterion.rows.unit)
    return refitted if np.isfinite(cost) and _same_signs(values, written) and stays_near else written


def with_floor(written: Written, front: Front) -> Written:
    """As max(0, ...) if, with its final coefficients, it needs that."""
    criterion = front.criterion
    inputs = criterion.library.inputs
    predicted = written.at(np.vstack([inputs.sample.X, inputs.probes[0]]))
    return replace(written, floored=bool(criterion.needs_floor(predicted / criterion.rows.unit)))


def with_few_digits(written: Written, problem: Problem) -> Written:
    """With the fewest digits that move the predictions by less than the fit's own doubt.

    The squared changes may add up to one row's variance, which is what moving one coefficient by its
    standard error costs, and to 1 % of the sum of squares.
    """
    exact = problem.predict(written.values)
    squares = problem.weights @ (problem.y - exact) ** 2
    allowed = squares * min(1 / len(exact), _MOST_SPOILED)
    allowed += EXACT * problem.weights @ (problem.y - problem.y.mean()) ** 2
    for attempt in range(_ATTEMPTS):
        share = allowed / 10**attempt / 2
        values = _round(written, written.values, ~written.is_amplitude, problem, exact, share)
        values = _round(written, values, written.is_amplitude, problem, exact, share)
        moved = problem.weights @ (problem.predict(values) - exact) ** 2
        if moved <= allowed and _same_signs(values, written):
            return replace(written, values=values)
    return written


def _round(
    written: Written, values: Floats, wanted: Mask, problem: Problem, exact: Floats, allowed: float
) -> Floats:
    """Round the wanted coefficients one by one, and let those not yet rounded make up for each.

    With V = (J'J)^-1, moving coefficient j by d costs d² / V_jj once the others have moved by d V_j / V_jj.
    This is the update of Optimal Brain Surgeon (Hassibi and Stork 1993).
    """
    if not wanted.any():
        return values
    # Once the exponents are rounded only amplitudes are free, and the fit is linear in those.
    amplitudes_only = written.is_amplitude[wanted].all()
    free = np.flatnonzero(wanted if amplitudes_only else np.ones_like(wanted))
    in_logs = written.is_factor[free]
    root_weights = np.sqrt(problem.weights)
    jacobian = _slopes(problem, values, free) * np.where(in_logs, values[free], 1) * root_weights[:, None]
    lengths = np.linalg.norm(jacobian, axis=0).clip(min=np.finfo(float).tiny)
    jacobian /= lengths
    covariance = np.linalg.inv(jacobian.T @ jacobian + _RIDGE * np.eye(len(free)))
    own = np.where(in_logs, np.log(np.abs(values[free])), values[free])
    own += covariance @ jacobian.T @ ((exact - problem.predict(values)) * root_weights) / lengths
    values = values.copy()
    pending = [index for index in range(len(free)) if wanted[free[index]]]
    while pending:
        # The least certain first: it takes the fewest digits, and the others can still follow it.
        index = max(
            pending, key=lambda at: covariance[at, at] / (lengths[at] * (in_logs[at] or own[at])) ** 2
        )
        value = np.exp(own[index]) if in_logs[index] else own[index]
        for digits in range(1, _MOST_DIGITS + 1):
            short = significant(value, digits)
            step = lengths[index] * ((np.log(short) if in_logs[index] else short) - own[index])
            cost = step**2 / covariance[index, index]
            if cost <= allowed / len(pending):
                break
        allowed -= cost
        values[free[index]] = short
        pending.remove(index)
        follow = covariance[index] / covariance[index, index]
        own += step * follow / lengths
        covariance = covariance - np.outer(follow, covariance[index])
    return values


def _slopes(problem: Problem, values: Floats, free: Ints) -> Floats:
    """The Jacobian by central differences, which take one evaluation where derivatives take many."""
    steps = _DIFFERENCE * np.diag(values)[free]
    above, below = problem.predict(np.array([values + steps, values - steps]))
    return (above - below).T / (2 * _DIFFERENCE * values[free])


def _same_signs(values: Floats, written: Written) -> bool:
    return bool((np.sign(values) == np.sign(written.values)).all())
