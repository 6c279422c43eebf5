"""One split's study: fit every candidate, pick each entry's winner, blend, and select."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from geoml.arrays import Floats, Ints, derive_seed
from geoml.errors import UserError
from geoml.evaluation.bootstrap import Bootstrap
from geoml.optimizers.record import SearchRecord
from geoml.predictors.base import Predictor
from geoml.predictors.blend import Blend
from geoml.spec.rules import out_of_sample_part
from geoml.spec.schema import ENSEMBLE, Spec
from geoml.study.fitting.candidates import Candidate, Scores, fit_candidates, recover_predictors, score_parts
from geoml.study.fitting.planning import SplitPlan
from geoml.study.fitting.tuning import Tuner
from geoml.study.fitting.workers import Workers
from geoml.study.prepare import typical_params
from geoml.study.selection.ensemble import FittedEnsemble, fit_ensemble
from geoml.study.selection.ranking import Rating, rate, scores_to_rate, selecting_parts

_MOST_CAUSES = 10
# An RMSE this many times another's is clearly worse, even where too few groups make the test inconclusive.
_FAR_WORSE = 1.25


@dataclass(frozen=True)
class EntryResults:
    """An entry's candidates. The rating is of those that did not fail."""

    candidates: list[Candidate]
    fitted: list[Candidate]
    rating: Rating | None
    searches: list[SearchRecord]  # of its tuning

    @classmethod
    def of(cls, candidates: list[Candidate], searches: list[SearchRecord], spec: Spec) -> "EntryResults":
        fitted = [candidate for candidate in candidates if not candidate.failure]
        scores = [candidate.scores for candidate in fitted]
        parameters = [candidate.parameters for candidate in fitted]
        rating = rate(scores, parameters, spec.ranking.parts or (), spec) if fitted else None
        return cls(candidates, fitted, rating, searches)

    def delivering_least_rmse(self, part: str) -> "EntryResults":
        """With the optimizer's best point as the winner, which is where its convergence curve ends."""
        if self.rating is None:
            return self
        errors = [candidate.scores[part]["rmse"] for candidate in self.fitted]
        return replace(self, rating=replace(self.rating, best=errors.index(min(errors))))

    def only_winner(self) -> "EntryResults":
        """All that selecting a model needs of an entry that has a winner."""
        assert self.rating and self.winner
        return EntryResults([self.winner], [self.winner], replace(self.rating, best=0), [])

    @property
    def winner(self) -> Candidate | None:
        return self.fitted[self.rating.best] if self.rating else None


_BySplitAndLabel = dict[tuple[str, str], EntryResults]


@dataclass(frozen=True)
class BestModel:
    """A row of the leaderboard: an entry's winner, or the ensemble."""

    predictor: Predictor
    fold_predictors: Sequence[Predictor]  # the model without each fold, if the study keeps those
    predictions: Mapping[str, Floats]
    scores: Scores
    parameters: float
    fell_back: bool  # the reference optimum stands in for its optimizer's answer
    left_out: Floats | None = None
    fold_weights: Sequence[Blend] = ()  # of an ensemble: what combines its members in each fold

    @classmethod
    def of(cls, winner: Candidate) -> "BestModel":
        return cls(
            predictor=winner.predictor,
            fold_predictors=winner.fold_predictors,
            predictions=winner.predictions,
            scores=winner.scores,
            parameters=winner.parameters,
            fell_back=winner.fell_back,
            left_out=winner.whole.left_out if winner.whole else None,
        )

    @classmethod
    def of_ensemble(
        cls, ensemble: FittedEnsemble, winners: Sequence[Candidate], plan: SplitPlan
    ) -> "BestModel":
        return cls(
            predictor=ensemble.blend,
            fold_predictors=ensemble.fold_blends,
            predictions=ensemble.predictions,
            scores=score_parts(ensemble.predictions, plan),
            parameters=sum(winner.parameters for winner in winners) + len(winners),
            fell_back=bool(ensemble.search and ensemble.search.fell_back),
            fold_weights=ensemble.fold_weights,
        )


@dataclass(frozen=True)
class ModelSelection:
    plan: SplitPlan
    entries: dict[str, EntryResults]
    best_models: dict[str, BestModel]
    rating: Rating  # of `best_models`
    selected: str
    searches: list[tuple[str, SearchRecord]]  # tuning and weights, by label


def fit_entries(plans: Sequence[SplitPlan], workers: Workers) -> list[dict[str, EntryResults]]:
    """For each split, every entry's candidates, with the predictors of the winners.

    The grids of all these splits are one batch. Beside it goes a search for each split and tuned entry.
    """
    spec = plans[0].study.spec
    tuned = [label for label, entry in spec.entries.items() if entry.tune]
    searches = [partial(_tune, label, plan, workers) for plan in plans for label in tuned]
    found: _BySplitAndLabel = {}
    for results in workers.together([*searches, partial(_fit_grids, plans, workers)]):
        found |= results
    by_split = [{label: found[plan.name, label] for label in spec.entries} for plan in plans]
    for entries in by_split:
        if not any(entry.winner for entry in entries.values()):
            raise _nothing_fitted([candidate for entry in entries.values() for candidate in entry.candidates])
    winners = [entry.winner for entries in by_split for entry in entries.values() if entry.winner]
    recover_predictors(winners, workers)
    return by_split


def _fit_grids(plans: Sequence[SplitPlan], workers: Workers) -> _BySplitAndLabel:
    spec = plans[0].study.spec
    grids = {label: typical_params(entry) for label, entry in spec.entries.items() if not entry.tune}
    return {
        (plan.name, label): EntryResults.of([own for own in candidates if own.label == label], [], spec)
        for plan, candidates in zip(plans, fit_candidates(grids, plans, workers), strict=True)
        for label in grids
    }


def _tune(label: str, plan: SplitPlan, workers: Workers) -> _BySplitAndLabel:
    spec = plan.study.spec
    results = EntryResults.of(*Tuner(label, plan, workers).tune(), spec)
    if spec.ranking.tuned == "best":
        results = results.delivering_least_rmse(out_of_sample_part(plan.split.parts))
    return {(plan.name, label): results}


def select_model(plan: SplitPlan, entries: dict[str, EntryResults]) -> ModelSelection:
    spec = plan.study.spec
    parts = spec.ranking.parts or ()
    winners = [entry.winner for entry in entries.values() if entry.winner]
    models = {winner.label: BestModel.of(winner) for winner in winners}
    searches = _tuning_records(entries)
    scores = scores_to_rate(winners, spec)
    if spec.blend:
        ensemble = fit_ensemble(winners, spec.blend, plan)
        models[ENSEMBLE] = BestModel.of_ensemble(ensemble, winners, plan)
        scores.append(models[ENSEMBLE].scores)
        if ensemble.search:
            searches.append((ENSEMBLE, ensemble.search))
    parameters = [model.parameters for model in models.values()]
    if not spec.blend:
        selected = winners[rate(scores, parameters, selecting_parts(parts), spec).best].label
    elif spec.blend.always:
        selected = ENSEMBLE
    else:
        selected = _ensemble_unless_worse(models, plan)
    return ModelSelection(plan, entries, models, rate(scores, parameters, parts, spec), selected, searches)


def _tuning_records(entries: Mapping[str, EntryResults]) -> list[tuple[str, SearchRecord]]:
    """Tuning has no known optimum, so each gap is to the best that any search of that problem found."""
    records = [(label, record) for label, entry in entries.items() for record in entry.searches]
    best: dict[str, float] = {}
    for _, record in records:
        best[record.problem] = min(record.best_known, best.get(record.problem, record.best_known))
    return [(label, replace(record, best_known=best[record.problem])) for label, record in records]


def _ensemble_unless_worse(models: Mapping[str, BestModel], plan: SplitPlan) -> str:
    """The ensemble, or else the best of the members that are clearly better on the choosing rows.

    A blend is usually better on new rows than the member that happens to lead, so a tie goes to it.
    """
    study = plan.study
    part = out_of_sample_part(plan.split.parts)
    rows = plan.split.parts[part]
    rmse = {label: model.scores[part]["rmse"] for label, model in models.items()}
    ahead = sorted((label for label in models if rmse[label] < rmse[ENSEMBLE]), key=rmse.__getitem__)
    if not ahead:
        return ENSEMBLE
    y = study.table.y[rows]
    blocks = study.partition.blocks[rows]
    bootstrap = Bootstrap(y, blocks, derive_seed(study.spec.seed, part))
    blended = models[ENSEMBLE].predictions[part]
    for label in ahead:
        own = models[label].predictions[part]
        if bootstrap.compare(blended, own).verdict == "worse" or is_far_worse(blended - y, own - y, blocks):
            return label
    return ENSEMBLE


def is_far_worse(errors: Floats, rival_errors: Floats, blocks: Ints) -> bool:
    """Whether the RMSE is far above the rival's, on all rows and also without any one block.

    Of several members, one often leads by its luck with a single odd group.
    """
    _, block = np.unique(blocks, return_inverse=True)
    excess = np.bincount(block, errors**2 - (_FAR_WORSE * rival_errors) ** 2)
    return bool(excess.sum() > max(excess.max(), 0))


def _nothing_fitted(candidates: list[Candidate]) -> Exception:
    causes = list(dict.fromkeys(f"models.{each.label}: {each.failure}" for each in candidates))[:_MOST_CAUSES]
    if all(each.outcome.foreseen for candidate in candidates for each in candidate.results):
        return UserError("No candidate could be fitted.", *causes)
    return RuntimeError("No candidate could be fitted. " + " ".join(causes))
