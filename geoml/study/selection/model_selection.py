"""One split's study: fit every candidate, pick each entry's winner, blend, and select."""

from collections.abc import Mapping
from dataclasses import dataclass

from geoml.arrays import Floats
from geoml.errors import UserError
from geoml.optimizers.record import SearchRecord
from geoml.predictors.base import Predictor
from geoml.spec.schema import ENSEMBLE, Spec
from geoml.study.fitting.candidates import Candidate, Scores, fit_candidates, recover_predictors, score_parts
from geoml.study.fitting.planning import Planner
from geoml.study.fitting.tuning import Tuner
from geoml.study.fitting.workers import Workers
from geoml.study.prepare import typical_params
from geoml.study.selection.ensemble import fit_ensemble
from geoml.study.selection.ranking import Rating, rate, selecting_parts

_MOST_CAUSES = 10


@dataclass(frozen=True)
class EntryResults:
    """An entry's candidates. The rating is of those that did not fail."""

    candidates: list[Candidate]
    fitted: list[Candidate]
    rating: Rating | None

    @classmethod
    def of(cls, candidates: list[Candidate], spec: Spec) -> "EntryResults":
        fitted = [candidate for candidate in candidates if not candidate.failure]
        scores, parameters = [each.scores for each in fitted], [each.parameters for each in fitted]
        rating = rate(scores, parameters, spec.ranking.parts or (), spec) if fitted else None
        return cls(candidates, fitted, rating)

    @property
    def winner(self) -> Candidate | None:
        return self.fitted[self.rating.best] if self.rating else None


@dataclass(frozen=True)
class BestModel:
    """A row of the leaderboard."""

    predictor: Predictor
    predictions: Mapping[str, Floats]
    scores: Scores
    parameters: float
    fell_back: bool  # the reference optimum stands in for its optimizer's answer
    left_out: Floats | None = None

    @classmethod
    def of(cls, winner: Candidate) -> "BestModel":
        left_out = winner.whole.left_out if winner.whole else None
        return cls(
            winner.predictor, winner.predictions, winner.scores, winner.parameters, winner.fell_back, left_out
        )


@dataclass(frozen=True)
class ModelSelection:
    fields: dict[str, EntryResults]
    finalists: dict[str, BestModel]
    rating: Rating
    selected: str
    searches: list[tuple[str, SearchRecord]]  # tuning and weights, by label


def select_model(planner: Planner, workers: Workers) -> ModelSelection:
    spec = planner.study.spec
    parts = spec.ranking.parts or ()
    candidates, searches = _fit_entries(planner, workers)
    fields = {
        label: EntryResults.of([c for c in candidates if c.label == label], spec) for label in spec.entries
    }
    winners = [winner for field in fields.values() if (winner := field.winner)]
    if not winners:
        raise _nothing_fitted(candidates)
    recover_predictors(winners, workers)
    finalists = {winner.label: BestModel.of(winner) for winner in winners}
    parameters = [winner.parameters for winner in winners]
    if spec.blend:
        blend, predictions, record = fit_ensemble(winners, spec.blend, planner)
        parameters.append(sum(parameters) + len(winners))
        scores, fell_back = score_parts(predictions, planner), bool(record and record.fell_back)
        finalists[ENSEMBLE] = BestModel(blend, predictions, scores, parameters[-1], fell_back)
        searches += [(ENSEMBLE, record)] if record else []
        selected = ENSEMBLE
    else:
        out_of_sample = rate([winner.scores for winner in winners], parameters, selecting_parts(parts), spec)
        selected = winners[out_of_sample.best].label
    rating = rate([finalist.scores for finalist in finalists.values()], parameters, parts, spec)
    return ModelSelection(fields, finalists, rating, selected, searches)


def _fit_entries(
    planner: Planner, workers: Workers
) -> tuple[list[Candidate], list[tuple[str, SearchRecord]]]:
    entries = planner.study.spec.entries
    grids = {label: typical_params(entry) for label, entry in entries.items() if not entry.tune}
    candidates = fit_candidates(grids, planner, workers)
    searches = []
    for label in (label for label in entries if label not in grids):
        tried, records = Tuner(label, planner, workers).tune()
        candidates += tried
        searches += [(label, record) for record in records]
    return candidates, searches


def _nothing_fitted(candidates: list[Candidate]) -> Exception:
    causes = list(dict.fromkeys(f"models.{each.label}: {each.failure}" for each in candidates))[:_MOST_CAUSES]
    if all(outcome.foreseen for candidate in candidates for *_, outcome in candidate.outcomes):
        return UserError("No candidate could be fitted.", *causes)
    return RuntimeError("No candidate could be fitted. " + " ".join(causes))
