"""How the selected model's error falls as it is given more rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from geoml.arrays import Ints, derive_seed
from geoml.data.splits import count_blocks
from geoml.evaluation.fold_tests import verdict
from geoml.evaluation.learning_curve import extrapolated_rmse
from geoml.models.base import Row
from geoml.spec.analyses import LearningCurve
from geoml.study.analyses.refit import Refit, Refitter, Variant

_LEAST_POINTS = 3  # to extrapolate from


def learning_curve_rows(refitter: Refitter, settings: LearningCurve) -> list[Row]:
    """By rising size. A share that leaves too few rows to fit, or repeats a size, is passed over."""
    by_size: dict[float, list[Variant]] = {}
    for share in sorted(settings.shares):
        draws = [_drawn(refitter, share, draw) for draw in range(settings.draws)]
        if min(len(rows) for variant in draws for rows in variant.fitted) >= refitter.least_rows:
            by_size[_mean_rows(draws)] = draws
    by_size.pop(_mean_rows([refitter.whole]), None)
    refits = iter(refitter.fit([variant for draws in by_size.values() for variant in draws]))
    rows = []
    for draws in by_size.values():
        own = [next(refits) for _ in draws]
        test = refitter.against_reference(own)
        difference = {"rmse_difference": test.rmse_difference, "low": test.low, "high": test.high}
        rows.append(
            _row(refitter, draws, own) | difference | {"verdict": verdict(test.rmse_difference, test.p)}
        )
    rows.append(_row(refitter, [refitter.whole], [refitter.reference]))
    return [*rows, *_extrapolated(refitter, rows)]


def _drawn(refitter: Refitter, share: float, draw: int) -> Variant:
    """Whole blocks, as new specimens would come. A draw's larger shares hold its smaller ones."""

    def part_of(rows: Ints, fold: int) -> Ints:
        blocks = refitter.study.partition.blocks[rows]
        seed = derive_seed(refitter.study.spec.seed, "learning curve", draw, fold)
        order = np.random.default_rng(seed).permutation(np.unique(blocks))
        return rows[np.isin(blocks, order[: max(1, round(share * len(order)))])]

    return Variant([part_of(rows, fold) for fold, rows in enumerate(refitter.whole.fitted)])


def _mean_rows(draws: Sequence[Variant]) -> float:
    return float(np.mean([len(rows) for variant in draws for rows in variant.fitted]))


def _row(refitter: Refitter, draws: Sequence[Variant], refits: Sequence[Refit]) -> Row:
    blocks = refitter.study.partition.blocks
    measured = refitter.study.table.y[refitter.train]
    return {
        "model": refitter.label,
        "rows": _mean_rows(draws),
        "blocks": np.mean([count_blocks(blocks[rows]) for variant in draws for rows in variant.fitted]),
        **refitter.scores(refits),
        # Over all draws together, as its difference from the whole is.
        "rmse": np.sqrt(np.mean([(refit.predicted - measured) ** 2 for refit in refits])),
        "train_rmse": np.sqrt(np.mean([refit.train_mse for refit in refits])),
        "extrapolated": False,
        "status": next((refit.status for refit in refits if refit.status != "ok"), "ok"),
    }


def _extrapolated(refitter: Refitter, measured: Sequence[Row]) -> Iterator[Row]:
    """For the whole training part, which the delivered model has, and for twice as much."""
    points = [(row["rows"], row["rmse"], row["train_rmse"]) for row in measured if row["status"] == "ok"]
    if len(points) < _LEAST_POINTS:
        return
    sizes, errors, train_errors = np.array(points).T
    multiples = np.array([1.0, 2.0])
    blocks = count_blocks(refitter.study.partition.blocks[refitter.train])
    wanted = multiples * len(refitter.train)
    forecasts = extrapolated_rmse(sizes, errors, train_errors[-1], wanted)
    for multiple, rows, rmse in zip(multiples, wanted, forecasts, strict=True):
        yield {
            "model": refitter.label,
            "rows": rows,
            "blocks": multiple * blocks,
            "rmse": rmse,
            "extrapolated": True,
            "status": "ok",
        }
