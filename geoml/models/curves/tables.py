"""What a paper needs of a fitted curve, as rows of the run's tables and as notices."""

import numpy as np

from geoml.arrays import Floats, derive_seed, finite_or_none, root_mean_square
from geoml.errors import listed
from geoml.formula import parse, quote, to_text
from geoml.models.base import Row
from geoml.models.curves.fitting import Solution, rows_text
from geoml.models.curves.inference import Inference
from geoml.models.curves.least_squares import refit
from geoml.models.equation_text import range_text, shortest, without_leading_minus
from geoml.wording import significant

_DROPPED_SHARE = 0.2
_VAGUE = 10  # a standard error this many times its coefficient
_REPRODUCED = 1e-6  # the share by which rounding may move a prediction
_NEAR_ZERO = 0.01  # a prediction below this share of the average one may move as much as one at that share


def coefficient_rows(solution: Solution, inference: Inference) -> list[Row]:
    notes = np.select([inference.at_bound, ~inference.identifiable], ["at its bound", "not identifiable"], "")
    return [
        {
            "formula": solution.params.formula,
            "coefficient": name,
            "value": float(solution.values[index]),
            "standard_error": finite_or_none(inference.standard_errors[index]),
            "lower": finite_or_none(solution.values[index] - inference.margins[index]),
            "upper": finite_or_none(solution.values[index] + inference.margins[index]),
            "note": str(notes[index]),
        }
        for index, name in enumerate(solution.curve.coefficients)
    ]


def equation_row(solution: Solution, inference: Inference) -> Row:
    params = solution.params
    ranges: dict[str, tuple[float | None, float | None]] = {}
    if solution.curve.coefficients:  # a published relation owes nothing to these rows
        ranges = {
            name: (column.min(), column.max())
            for name, column in solution.problem.columns.items()
            if name not in solution.curve.comparisons
        }
    ranges |= params.valid
    aicc = inference.aicc
    if solution.log:  # the Jacobian of the logarithm puts both losses' likelihoods in the target's own units
        aicc += 2 * np.log(solution.problem.y).sum()
    expression = _expression(solution, solution.values)
    return {
        "formula": params.formula,
        "expression": expression,
        "equation": f"{solution.sample.target} = {_rounded(solution)}",
        "size": parse(expression, comparisons=True).size,
        "coefficients": len(solution.values),
        "coefficient_names": ", ".join(map(quote, solution.curve.coefficients)),
        "validity": "; ".join(range_text(name, *ends) for name, ends in ranges.items()),
        "aicc": finite_or_none(aicc),
        "loss": params.loss,
        "citation": params.citation or "",
        "published": ", ".join(f"{metric} {score:g}" for metric, score in params.published.items()),
    }


def robustness_rows(solution: Solution) -> list[Row]:
    """The fit on all rows, and a refit without a random fifth of the blocks. Both are scored on all rows."""
    blocks = solution.sample.blocks
    distinct = np.unique(blocks)
    # Seeded by the rows alone, so that every form and optimizer loses the same ones.
    generator = np.random.default_rng(derive_seed("robustness", solution.sample.rows.tolist()))
    kept = ~np.isin(blocks, generator.permutation(distinct)[: round(_DROPPED_SHARE * len(distinct))])
    if not len(solution.values) or kept.all() or kept.sum() <= len(solution.values):
        return []
    reduced = refit(solution.minimised.take(kept), solution.values)
    rows: list[Row] = []
    for fit, count, values in (("all", len(kept), solution.values), ("reduced", kept.sum(), reduced)):
        predicted = solution.problem.predict(values)
        measured = solution.problem.y
        errors = np.log(predicted / measured) if solution.sample.log else predicted - measured
        rows.append(
            {
                "formula": solution.params.formula,
                "fit": fit,
                "rows": int(count),
                "expression": _expression(solution, values),
                "rmse": finite_or_none(root_mean_square(errors)),
                "mae": finite_or_none(np.abs(errors).mean()),
                "bias": finite_or_none(errors.mean()),
                "sd": finite_or_none(errors.std()),
            }
        )
    return rows


def curve_notices(solution: Solution, inference: Inference) -> list[str]:
    names = np.array(solution.curve.coefficients, dtype=object)
    sample = solution.sample
    found = [
        f"{name} is at its bound, {value:g}, so it has no standard error and the others' take it as fixed. "
        "Widen the bound unless it is a physical one."
        for name, value in zip(names[inference.at_bound], solution.values[inference.at_bound], strict=True)
    ]
    if len(loose := names[~inference.identifiable]):
        verb = "are" if len(loose) > 1 else "is"
        found.append(
            f"{listed(loose)} {verb} not identifiable: other values fit these rows equally well. "
            "Use a form with fewer coefficients."
        )
    if len(vague := names[inference.standard_errors > _VAGUE * np.abs(solution.values)]) > 1:
        found.append(
            f"these rows barely determine {listed(vague)}: each standard error is over {_VAGUE} times the "
            "value. Try a simpler form."
        )
    if np.isnan(inference.standard_errors[inference.identifiable & ~inference.at_bound]).any():
        found.append("standard errors need more groups than coefficients. Test more, or use a simpler form.")
    for name, (low, high) in solution.params.valid.items():
        column = sample.y if name == sample.target else sample.X[:, sample.names.index(name)]
        outside = column != np.clip(column, low, high)
        if outside.any():
            found.append(
                f"its published range, {range_text(name, low, high)}, leaves out {outside.sum()} of "
                f"{len(column)} training rows ({rows_text(sample, outside)}). They are scored with the rest. "
                "To leave them out, set dataset.where."
            )
    return found


def _expression(solution: Solution, values: Floats) -> str:
    return without_leading_minus(solution.curve.text(solution.with_numbers(values)))


def _rounded(solution: Solution) -> str:
    def write(digits: int) -> str:
        return to_text(
            solution.with_numbers(np.array([significant(each, digits) for each in solution.values]))
        )

    exact = solution.problem.predict(solution.values)
    allowed = _REPRODUCED * np.maximum(np.abs(exact), _NEAR_ZERO * np.abs(exact).mean())
    return solution.curve.text(parse(shortest(write, solution.problem.columns, exact, allowed)))
