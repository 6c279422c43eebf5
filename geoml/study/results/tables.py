"""The tables that record a study: candidates, predictions, weights and searches."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from geoml.evaluation.optimizer_comparison import compare
from geoml.evaluation.parsimony import simplest_within_noise
from geoml.models.base import Row
from geoml.optimizers.record import SearchRecord, rounding_noise
from geoml.predictors.blend import Blend
from geoml.spec.schema import ENSEMBLE, Entry
from geoml.study.prepare import Study
from geoml.study.results.front import from_folds
from geoml.study.results.predictions import PartPredictions
from geoml.study.selection.model_selection import EntryResults, ModelSelection
from geoml.wording import compact


def candidate_table(study: Study, selection: ModelSelection) -> pd.DataFrame:
    rows = [
        row
        for label, results in selection.entries.items()
        for row in _candidate_rows(label, study.spec.entries[label], results)
    ]
    fullest = max(rows, key=len)  # a failed candidate has no scores
    return with_whole_rates(pd.DataFrame(rows, columns=list(fullest)))


def _candidate_rows(label: str, entry: Entry, results: EntryResults) -> Iterator[Row]:
    varied = [*dict.fromkeys(name for grid in entry.grid for name in grid), *entry.tune]
    rated = 0  # candidates so far; a failed one has no place in the rating
    for number, candidate in enumerate(results.candidates):
        params = candidate.params.model_dump(mode="json")
        row: Row = {"model": label, "candidate": number, "params": json.dumps(params, ensure_ascii=False)}
        for part, scores in candidate.scores.items():
            row |= {f"{part}_{name}": value for name, value in scores.items()}
        if results.rating and not candidate.failure:
            row |= results.rating.columns(rated) | {"parameters": candidate.parameters}
            rated += 1
        yield row | {
            "selected": candidate is results.winner,
            "status": f"failed: {candidate.failure}" if candidate.failure else "ok",
            "setting": "; ".join(f"{name}={_parameter_text(params[name])}" for name in varied),
            "fallback": candidate.fell_back,
        }


def _parameter_text(value: Any) -> str:
    if isinstance(value, list):
        return "-".join(map(_parameter_text, value))
    if value is None:
        return "null"
    return compact(value) if isinstance(value, float) else str(value)


def with_whole_rates(frame: pd.DataFrame) -> pd.DataFrame:
    """Rates are written as whole numbers, also in a column where some are missing."""
    return frame.astype({name: "Int64" for name in frame.columns if name == "frm" or name.endswith("_rate")})


def prediction_table(
    study: Study, selection: ModelSelection, parts: Mapping[str, PartPredictions]
) -> pd.DataFrame:
    """In the target's units."""
    scale = study.table.schema.scale
    pieces = []
    for label in selection.best_models:
        for part, predictions in parts.items():
            predicted = predictions.predicted[label]
            # As they were scored: a curve's training rows may lie below the target's floor.
            in_units = scale.back(predicted) if scale.log else predicted
            lower, upper = predictions.intervals.get(label, (np.nan, np.nan))
            columns = {
                "model": label,
                "part": part,
                "row": predictions.rows,
                "measured": study.table.measured[predictions.rows],
                "predicted": np.where(np.isfinite(predicted), in_units, np.nan),
                "lower": scale.back(lower),
                "upper": scale.back(upper),
                "fold": np.nan if predictions.folds is None else predictions.folds,
            }
            pieces.append(pd.DataFrame(columns))
    return pd.concat(pieces, ignore_index=True).astype({"fold": "Int64"})


def weight_rows(selection: ModelSelection) -> list[Row]:
    ensemble = selection.best_models.get(ENSEMBLE)
    if ensemble is None or not isinstance(blend := ensemble.predictor, Blend):
        return []
    members = [label for label in selection.best_models if label != ENSEMBLE]
    return [
        {"model": label, "weight": weight, "intercept": blend.intercept, "fallback": ensemble.fell_back}
        for label, weight in zip(members, blend.weights, strict=True)
    ]


def kind_tables(selection: ModelSelection) -> dict[str, list[Row]]:
    """What the kinds report of their own fits, such as coefficients and equations."""
    tables: dict[str, list[Row]] = {}
    for label, results in selection.entries.items():
        winner = results.winner
        for number, candidate in enumerate(results.candidates):
            if not candidate.failure and (fit := candidate.whole):
                marks = {"selected": candidate is winner, "fallback": candidate.fell_back}
                for name, rows in fit.tables.items():
                    rows = [{**row, **from_folds(name, row, candidate, selection.plan)} for row in rows]
                    own = [{"model": label, "candidate": number, **row} | marks for row in rows]
                    tables.setdefault(name, []).extend(own)
    # A published correlation has nothing to simplify: the question is which form to fit.
    simplest = simplest_within_noise([row for row in tables.get("equations", []) if row["coefficients"]])
    for row in tables.get("equations", []):
        row["simplest"] = row is simplest
    return tables


def all_searches(selection: ModelSelection) -> list[tuple[str, SearchRecord]]:
    of_fits = [
        (label, record)
        for label, results in selection.entries.items()
        for candidate in results.fitted
        if candidate.whole
        for record in candidate.whole.searches
    ]
    return of_fits + selection.searches


def search_tables(searches: list[tuple[str, SearchRecord]]) -> dict[str, pd.DataFrame]:
    tables = {name: pd.DataFrame(rows) for name, rows in compare(searches).items()}
    tables["optimizers"] = pd.DataFrame(
        [row for label, record in searches for row in _repeats(label, record)]
    )
    if histories := [_history(label, record) for label, record in searches if record.history.shape[1] > 1]:
        tables["convergence"] = pd.concat(histories, ignore_index=True)
    return tables


def _identity(label: str, record: SearchRecord) -> Row:
    return {"model": label, "problem": record.problem, "optimizer": record.optimizer}


def _repeats(label: str, record: SearchRecord) -> Iterator[Row]:
    for repeat, objective in enumerate(record.objectives):
        yield _identity(label, record) | {
            "repeat": repeat,
            "evaluations": record.evaluations[repeat],
            "objective": objective,
            "best_known": record.best_known,
            "gap": _gap(objective, record),
            "fallback": record.fell_back,
        }


def _gap(objective: float, record: SearchRecord) -> float:
    """(objective - optimum) / optimum."""
    # On exact data both are rounding noise, and their ratio would say nothing.
    if objective <= rounding_noise(record.history):
        return 0.0
    return (objective - record.best_known) / record.best_known if record.best_known else np.inf


def _history(label: str, record: SearchRecord) -> pd.DataFrame:
    repeats, points = record.history.shape
    columns = {
        "repeat": np.arange(repeats).repeat(points),
        "evaluations": np.tile(record.history_evaluations, repeats),
        "objective": record.history.ravel(),
    }
    return pd.DataFrame(_identity(label, record) | columns)
