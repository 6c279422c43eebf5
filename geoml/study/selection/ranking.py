"""FRM over the parts and metrics that the spec rates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats
from geoml.evaluation.frm import best_rated, rates
from geoml.evaluation.metrics import METRICS
from geoml.spec.schema import Spec
from geoml.study.fitting.candidates import Candidate, Scores


@dataclass(frozen=True)
class Rating:
    rates: dict[str, Floats]  # by `<part>_<metric>`, one for each of those rated
    frm: Floats
    best: int

    def columns(self, index: int) -> dict[str, int | None]:
        """One row's rates and their sum, for a table."""
        rated = {f"{name}_rate": values[index] for name, values in self.rates.items()}
        rated["frm"] = self.frm[index]
        return {name: None if np.isnan(value) else int(value) for name, value in rated.items()}


def rate(scores: Sequence[Scores], parameters: Sequence[float], parts: Sequence[str], spec: Spec) -> Rating:
    """FRM = the sum, over these parts and the spec's metrics, of each model's rate among all of them."""
    by_column = {}
    for part in parts:
        for metric in spec.rated_metrics:
            values = np.array([each[part][metric] for each in scores])
            by_column[f"{part}_{metric}"] = rates(METRICS[metric].merit(values))
    frm = np.nansum(list(by_column.values()), axis=0)
    rmse = np.array([sum(each[part]["rmse"] for part in selecting_parts(parts)) for each in scores])
    # Where every metric is undefined the candidates are not tied but unrated, and the smallest must not win.
    sizes = np.array(parameters) if frm.any() else np.zeros(len(frm))
    return Rating(by_column, frm, best_rated(frm, sizes, rmse))


def scores_to_rate(winners: Sequence[Candidate], spec: Spec) -> list[Scores]:
    """The winners' scores, with optimizers that do not differ rated alike.

    Entries that fitted the same model, and all reached its optimum, differ only in where their searches
    happened to stop. Each takes the scores of the first.
    """
    at_optimum: dict[object, Scores] = {}
    scores = []
    for winner in winners:
        entry = spec.entries[winner.label]
        model = (entry.kind, entry.transform, winner.params.model_dump_json())
        scores.append(at_optimum.setdefault(model, winner.scores) if winner.at_optimum else winner.scores)
    return scores


def selecting_parts(parts: Sequence[str]) -> list[str]:
    """The out-of-sample ones among the ranking parts, so that memorising the training rows wins nothing."""
    return [part for part in parts if part != "train"] or ["train"]
