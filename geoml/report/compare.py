"""Several runs in one table, with what differs between them and whether their scores compare."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from geoml.errors import listed
from geoml.runs.folder import Folder, Run
from geoml.runs.targets import enclosing_run
from geoml.wording import rounded

# They say how the run's own copy of the data is read, or what the run is called.
_NO_SETTINGS = ("name", "dataset.path", "dataset.source")
ABSENT = "(none)"


@dataclass(frozen=True)
class Comparison:
    table: pd.DataFrame  # a row for each run
    settings: list[str]  # its columns that are settings
    seeds: pd.DataFrame  # a row for each set of runs that differ in the seed alone
    notices: list[str]


class _ComparedRun:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.headline = run.headline
        self.settings = {
            key: value for key, value in _flat(run.spec.model_dump(mode="json")) if key not in _NO_SETTINGS
        }

    @cached_property
    def data(self) -> pd.DataFrame:
        return self.run.data()

    @cached_property
    def split(self) -> tuple[Any, ...]:
        """What the headline was trained on and scored on."""
        part = self.headline.part
        rows = self.run.table("predictions")
        scored = rows[(rows["model"] == self.headline.model) & (rows["part"] == part)]
        folds = pd.factorize(scored["fold"])[0]
        return part, scored["row"].tolist(), folds.tolist(), self.run.training()[2].tolist()

    def same_data(self, other: "_ComparedRun") -> bool:
        """A derived column more or less makes no other data."""
        mine, theirs = self.run.metadata.data, other.run.metadata.data
        if mine.target != theirs.target or not np.array_equal(self.run.matrix.y, other.run.matrix.y):
            return False
        shared = self.data.columns.intersection(other.data.columns)
        return mine.sha256 == theirs.sha256 or self.data[shared].equals(other.data[shared])

    def same_split(self, other: "_ComparedRun") -> bool:
        return self.same_data(other) and self.split == other.split

    def same_but_seed(self, other: "_ComparedRun") -> bool:
        return self.settings | {"seed": ""} == other.settings | {"seed": ""} and self.same_data(other)

    def scores(self) -> dict[str, Any]:
        part = self.headline.part
        run = self.run
        board = run.table("leaderboard").set_index("model").loc[self.headline.model]
        metrics = {name: board.get(f"{part}_{name}") for name in run.spec.metrics}
        names = ("model", "part", "rows", "used_for_choosing", "rmse", "rmse_low", "rmse_high", "r2")
        headline = self.headline.model_dump()
        row = {"target": run.metadata.data.target_label} | {name: headline[name] for name in names}
        row |= metrics | {name: headline[name] for name in ("coverage", "width")}
        if self.headline.cv_rmse is not None:
            row["cv_rmse"] = self.headline.cv_rmse
        return row | {"scale": run.spec.dataset.scale, "synthetic": run.synthetic}


def _flat(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Every setting that has a value, by its dotted key, as text."""
    if isinstance(value, Mapping) and value:
        for name, inner in value.items():
            yield from _flat(inner, f"{key}.{name}" if key else name)
    elif value is not None and value not in ({}, []):
        yield key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _differing(runs: Sequence[_ComparedRun]) -> dict[str, list[str]]:
    """Each setting's value in each run. An entry that only some runs have counts once, under `models`."""
    entries = [list(each.run.spec.entries) for each in runs]
    labels = [set(own) for own in entries]
    unshared = tuple(f"models.{label}." for label in set.union(*labels) - set.intersection(*labels))
    keys = dict.fromkeys(key for each in runs for key in each.settings)
    values = {"models": [", ".join(own) for own in entries]}
    for key in keys:
        if not key.startswith(unshared):
            values[key] = [each.settings.get(key, ABSENT) for each in runs]
    return {key: own for key, own in values.items() if len(set(own)) > 1}


def _sets(runs: Sequence[_ComparedRun], same: Callable[[_ComparedRun, _ComparedRun], bool]) -> list[int]:
    """A number for each run, from 1, that it shares with those that are the same."""
    firsts: list[_ComparedRun] = []
    numbers = []
    for run in runs:
        number = next((at for at, first in enumerate(firsts) if same(first, run)), len(firsts))
        if number == len(firsts):
            firsts.append(run)
        numbers.append(number + 1)
    return numbers


def _over_seeds(runs: Sequence[_ComparedRun], table: pd.DataFrame) -> pd.DataFrame:
    """For each run, its set's figures; blank for a run alone. A seed that was run twice counts once."""
    sets = pd.Series(_sets(runs, _ComparedRun.same_but_seed))
    scores = table[["rmse", "r2"]].astype(float).assign(set=sets, seed=[each.run.spec.seed for each in runs])
    rows: dict[Any, dict[str, float]] = {}
    for number, own in scores.drop_duplicates(["set", "seed"]).groupby("set"):
        if len(own) > 1:
            rows[number] = {"seed_set": len(rows) + 1, "seeds": len(own)}
            for name in ("rmse", "r2"):
                values = own[name].to_numpy()
                rows[number] |= {f"{name}_mean": values.mean(), f"{name}_sd": values.std(ddof=1)}
    frame = pd.DataFrame([rows.get(number, {}) for number in sets], index=table.index)
    return frame.astype(dict.fromkeys(["seed_set", "seeds"], "Int64")) if rows else frame


def _notices(table: pd.DataFrame) -> Iterator[str]:
    if "cv_rmse" in table:
        for row in table.dropna(subset="cv_rmse").to_dict("records"):
            yield f"{row['run']}: its cv RMSE, {rounded(row['cv_rmse'])}, differs beyond noise. Quote both."
    if table["data"].nunique() > 1:
        yield "The data differ between these runs (see data), so their scores do not compare."
    if table["split"].nunique() > table["data"].nunique():
        notice = (
            "The splits differ between these runs (see split): they were trained or scored on other rows, "
            "so single scores do not compare."
        )
        if "seeds" in table:
            notice += " Use the mean and SD over seeds."
        yield notice
    if table["scale"].nunique() > 1:
        yield "The scales differ between these runs, so their scores do not compare."
    for flagged, words in (
        (table["scale"] == "log", "Scores are of the target's natural logarithm"),
        (table["part"] == "train", "In-sample scores"),
        (table["used_for_choosing"] & (table["part"] != "train"), "Scored on rows used for choosing"),
        (table["synthetic"], "Synthetic data"),
    ):
        if flagged.any():
            yield f"{words}: {'all runs' if flagged.all() else listed(table['run'][flagged], 4)}."


def runs_by_target(runs: Sequence[Folder], target: str | None) -> dict[str, list[Run]]:
    """Where a run has several targets, each is compared with the same target of the others."""
    if target or not any(run.has_several for run in runs):
        return {"": [run.target(target) for run in runs]}
    by_target: dict[str, list[Run]] = {}
    for run in runs:
        for name, own in run.targets.items():
            by_target.setdefault(name, []).append(own)
    return by_target


def compare_runs(runs: Sequence[Run]) -> Comparison:
    compared = [_ComparedRun(run) for run in runs]
    folders = [enclosing_run(run.path) or run.path for run in runs]
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        names = [str(run) for run in runs]
    table = pd.DataFrame([each.scores() for each in compared])
    table.insert(0, "run", names)
    table["data"] = _sets(compared, _ComparedRun.same_data)
    table["split"] = _sets(compared, _ComparedRun.same_split)
    settings = _differing(compared)
    table = pd.concat([table, _over_seeds(compared, table), pd.DataFrame(settings)], axis=1)
    seeds = table.head(0)
    if "seeds" in table:
        seeds = table.dropna(subset="seeds").drop_duplicates("seed_set")
    notices = list(_notices(table))
    if updated := [name for name, run in zip(names, runs, strict=True) if run.metadata.updates]:
        notices.append(
            f"Scored as before the update: {listed(updated, 4)}. Its gain is in tables/update.csv, "
            "and geoml evaluate scores it on further tests."
        )
    return Comparison(table, list(settings), seeds, notices)
