"""What settings demand of one another."""

from collections.abc import Collection, Iterator

from geoml.errors import name_hint
from geoml.evaluation.checks import Check
from geoml.evaluation.metrics import METRICS
from geoml.spec.candidates import total_candidates
from geoml.spec.messages import SpecProblem
from geoml.spec.schema import MOST_CANDIDATES, Spec, SplitSettings

_HOW_TO_GET = {"cv": "split.folds", "validation": "split.validation", "test": "split.test or split.outer"}
_NEEDS_HELD_OUT = "needs out-of-sample predictions. Set split.folds or split.validation"


def split_problems(spec: Spec) -> Iterator[SpecProblem]:
    split = spec.split
    for share in ("test", "validation"):
        if split.column and getattr(split, share):
            yield (
                ("split", share),
                f"split.{share} and split.column both say which rows are held out. Keep one.",
            )
    if split.outer and (split.test or split.column):
        rival = "column" if split.column else "test"
        yield ("split", "outer"), f"split.outer tests on every row, so it replaces split.{rival}. Keep one."
    if (split.test or 0) + split.validation >= 1:
        yield ("split",), "split.test and split.validation leave no rows to train on."
    if split.repeats > 1 and split.test is not None and not isinstance(split.outer, int):
        yield (
            ("split", "repeats"),
            "split.repeats shuffles the outer folds, so it needs a number in split.outer.",
        )


def size_problems(spec: Spec) -> Iterator[SpecProblem]:
    count = total_candidates(spec)
    if count > MOST_CANDIDATES:
        yield (
            ("models",),
            f"The grids and tuning ask for {count:,} candidates; the limit is {MOST_CANDIDATES:,}.",
        )


def planned_parts(split: SplitSettings) -> list[str]:
    """The parts that may exist, as far as can be told without the table."""
    asked = {
        "train": True,
        "cv": split.folds,
        "validation": split.validation or split.column,
        "test": split.test != 0 or split.outer or split.column,
    }
    return [part for part, exists in asked.items() if exists]


def part_problems(spec: Spec, parts: Collection[str]) -> Iterator[SpecProblem]:
    """Settings that need a part which the split does not give."""
    yield from _ranking_problems(spec, parts)
    yield from _held_out_problems(spec, parts)
    yield from _check_problems(spec, parts)


def _ranking_problems(spec: Spec, parts: Collection[str]) -> Iterator[SpecProblem]:
    for part in spec.ranking.parts or ():
        if part not in parts:
            yield ("ranking", "parts"), f"ranking.parts: {_lacking(part)}"
        elif part == "test" and spec.split.outer:
            yield ("ranking", "parts"), "ranking.parts: under split.outer, test rows cannot choose a model."


def _held_out_problems(spec: Spec, parts: Collection[str]) -> Iterator[SpecProblem]:
    held_out = "cv" in parts or "validation" in parts
    if spec.blend and spec.blend.part:
        if spec.blend.part not in parts:
            yield ("ensemble", "part"), f"ensemble.part: {_lacking(spec.blend.part)}"
    elif not held_out and spec.models is None:
        yield ("split",), f"models: auto {_NEEDS_HELD_OUT}."
    elif not held_out and spec.blend:
        yield ("ensemble",), f"An ensemble {_NEEDS_HELD_OUT}, or ensemble.part: train."
    if not (held_out or (spec.blend and spec.blend.part == "train")):
        for label in (label for label, entry in spec.entries.items() if entry.tune):
            yield ("models", label, "tune"), f"models.{label}.tune {_NEEDS_HELD_OUT}."


def _check_problems(spec: Spec, parts: Collection[str]) -> Iterator[SpecProblem]:
    columns = list(_leaderboard_columns(spec, parts))
    for index, line in enumerate(spec.checks):
        column = Check.parse(line).column
        checked = column.partition("_")[0]
        if checked in _HOW_TO_GET and checked not in parts:
            yield ("checks", str(index)), f"checks: {line}: {_lacking(checked)}"
        elif column not in columns:
            with_part = [name for part in parts if (name := f"{part}_{column.lower()}") in columns]
            advice = f"Did you mean {with_part[-1]}?" if with_part else name_hint(column, columns)
            yield ("checks", str(index)), f"checks: {column} is not on the leaderboard. {advice}"


def _lacking(part: str) -> str:
    return f"there is no {part} part. Set {_HOW_TO_GET[part]}."


def _leaderboard_columns(spec: Spec, parts: Collection[str]) -> Iterator[str]:
    yield "frm"
    for part in parts:
        suffixes = [""] if part == "train" else ["", "_low", "_high"]
        if part == "test" and spec.split.repeats > 1:
            suffixes += ["_mean", "_sd"]
        yield from (f"{part}_{metric}{suffix}" for suffix in suffixes for metric in METRICS)
        if part in interval_parts(parts):
            yield from (f"{part}_coverage", f"{part}_width")


def interval_parts(parts: Collection[str]) -> list[str]:
    """The held-out parts that had no hand in calibrating the intervals, and so can judge them."""
    return [part for part in parts if part == "test" or (part == "validation" and "cv" in parts)]


def out_of_sample_part(parts: Collection[str]) -> str:
    """The predictions that tuning, weights and intervals learn from."""
    return next(part for part in ("cv", "validation", "train") if part in parts)
