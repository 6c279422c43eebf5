"""What a paper needs of a fitted curve, as rows of the run's tables and as notices."""

import math

import numpy as np

from geoml.arrays import Floats, derive_seed
from geoml.errors import listed
from geoml.formula import quote, to_text
from geoml.models.base import Row
from geoml.models.curves.fitting import Solution, rows_text
from geoml.models.curves.inference import Inference
from geoml.models.curves.least_squares import refit
from geoml.models.equation_text import range_text, shortest
from geoml.wording import significant

_DROPPED = 0.2
_VAGUE = 10
_REPRODUCED = 1e-6


def coefficient_rows(solution: Solution, inference: Inference) -> list[Row]:
    notes = np.where(
        inference.at_bound, "at its bound", np.where(inference.identifiable, "", "not identifiable")
    )
    return [
        {
            "formula": solution.params.formula,
            "coefficient": name,
            "value": float(solution.values[index]),
            "standard_error": _known(inference.standard_errors[index]),
            "lower": _known(solution.values[index] - inference.margins[index]),
            "upper": _known(solution.values[index] + inference.margins[index]),
            "note": str(notes[index]),
        }
        for index, name in enumerate(solution.curve.coefficients)
    ]


def equation_row(solution: Solution, inference: Inference) -> Row:
    params, problem = solution.params, solution.problem
    fitted = {name: (column.min(), column.max()) for name, column in problem.columns.items()}
    # The Jacobian of the logarithm puts both losses' likelihoods in the target's own units.
    aicc = inference.aicc + (2 * np.log(problem.y).sum() if solution.log else 0)
    return {
        "formula": params.formula,
        "expression": _expression(solution, solution.values),
        "equation": f"{solution.sample.target} = {_rounded(solution)}",
        "coefficients": len(solution.values),
        "coefficient_names": ", ".join(map(quote, solution.curve.coefficients)),
        "validity": "; ".join(
            range_text(name, *ends)
            for name, ends in ((fitted if len(solution.values) else {}) | params.valid).items()
        ),
        "aicc": _known(aicc),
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
    kept = ~np.isin(blocks, generator.permutation(distinct)[: round(_DROPPED * len(distinct))])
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
                "rmse": _known(np.sqrt(np.mean(errors**2))),
                "mae": _known(np.abs(errors).mean()),
                "bias": _known(errors.mean()),
                "sd": _known(errors.std()),
            }
        )
    return rows


def notices(solution: Solution, inference: Inference) -> list[str]:
    names, sample = np.array(solution.curve.coefficients, dtype=object), solution.sample
    found = [
        f"{name} is at its bound, {value:g}, so it has no standard error and the others' take it as fixed."
        for name, value in zip(names[inference.at_bound], solution.values[inference.at_bound], strict=True)
    ]
    if len(loose := names[~inference.identifiable]):
        verb = "are" if len(loose) > 1 else "is"
        found.append(f"{listed(loose)} {verb} not identifiable: other values fit these rows equally well.")
    if len(vague := names[inference.standard_errors > _VAGUE * np.abs(solution.values)]) > 1:
        found.append(
            f"these rows barely determine {listed(vague)}: each standard error is over {_VAGUE} times the "
            "value. A simpler form may fit as well."
        )
    if np.isnan(inference.standard_errors[inference.identifiable & ~inference.at_bound]).any():
        found.append("standard errors need more groups than coefficients.")
    for name, (low, high) in solution.params.valid.items():
        column = sample.y if name == sample.target else sample.X[:, sample.names.index(name)]
        outside = (column < (-np.inf if low is None else low)) | (column > (np.inf if high is None else high))
        if outside.any():
            found.append(
                f"its published range, {range_text(name, low, high)}, leaves out {outside.sum()} of "
                f"{len(column)} training rows ({rows_text(sample, outside)}). They are scored with the rest."
            )
    return found


def _expression(solution: Solution, values: Floats) -> str:
    """In brackets if it starts with a minus, which a CSV file would have to put an apostrophe before."""
    text = to_text(solution.with_numbers(values))
    return f"({text})" if text.startswith("-") else text


def _rounded(solution: Solution) -> str:
    def write(digits: int) -> str:
        return to_text(
            solution.with_numbers(np.array([significant(each, digits) for each in solution.values]))
        )

    return shortest(write, solution.problem.columns, solution.problem.predict(solution.values), _REPRODUCED)


def _known(value: float | np.floating) -> float | None:
    return float(value) if math.isfinite(value) else None
