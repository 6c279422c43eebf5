"""What repeated searches say about the optimizers: a summary of each, and tests between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.evaluation.fold_tests import SIGNIFICANCE
from geoml.evaluation.frm import without_last_digits
from geoml.evaluation.rank_tests import friedman, holm, wilcoxon
from geoml.optimizers.record import REACHED, SearchRecord, reaches, rounding_noise
from geoml.wording import joined

Row = dict[str, Any]

_FEWEST_REPEATS = 6  # with fewer, no outcome of the Wilcoxon test reaches that level


def compare(records: Sequence[tuple[str, SearchRecord]]) -> dict[str, list[Row]]:
    """Rows for the tables, from each record and its model's label. Problems without repeats give none."""
    problems = [each for each in _problems(records) if each.repeated]
    return {
        "optimizer_summary": [_summary(each, *entry) for each in problems for entry in each.entries],
        "optimizer_tests": [row for each in problems for row in _tests(each)],
    }


@dataclass(frozen=True)
class _Problem:
    name: str
    entries: list[tuple[str, SearchRecord]]

    @property
    def optimum(self) -> float:
        return min(record.best_known for _, record in self.entries)

    @property
    def repeated(self) -> list[tuple[str, SearchRecord]]:
        return [(label, record) for label, record in self.entries if len(record.objectives) > 1]

    def reached(self, values: Floats) -> Mask:
        noise = min(rounding_noise(record.history) for _, record in self.repeated)
        return reaches(values - noise, self.optimum)

    def takes(self, record: SearchRecord) -> bool:
        """One formula on another input or with another loss has another optimum. Tuning has no known one."""
        noise = rounding_noise(record.history)
        same_optimum = np.isclose(record.best_known, self.optimum, rtol=REACHED, atol=noise)
        return record.problem == self.name and bool(same_optimum or self.name.startswith("tuning"))


def _problems(records: Sequence[tuple[str, SearchRecord]]) -> list[_Problem]:
    problems: list[_Problem] = []
    for label, record in records:
        if known := next((each for each in problems if each.takes(record)), None):
            known.entries.append((label, record))
        else:
            problems.append(_Problem(record.problem, [(label, record)]))
    return problems


def _summary(problem: _Problem, label: str, record: SearchRecord) -> Row:
    values = record.objectives
    reached = problem.reached(values)
    first_reached = problem.reached(record.history[reached]).argmax(axis=1)
    needed = record.history_evaluations[first_reached]
    has_spread = len(values) > 1 and np.isfinite(values).all()
    return {
        "model": label,
        "problem": problem.name,
        "optimizer": record.optimizer,
        "repeats": len(values),
        "best": float(values.min()),
        "median": float(np.median(values)),
        "worst": float(values.max()),
        "spread": float(values.std(ddof=1)) if has_spread else None,
        "best_known": problem.optimum,
        "share_reached": float(reached.mean()),
        "evaluations_needed": float(np.median(needed)) if len(needed) else None,
    }


def _tests(problem: _Problem) -> list[Row]:
    if len(problem.repeated) < 2:
        return []
    labels = [label for label, _ in problem.repeated]
    values = _without_noise(problem)
    pairs = list(combinations(range(len(labels)), 2))
    results = [wilcoxon(values[a] - values[b]) for a, b in pairs]

    def row(test: str, members: Sequence[int], result: tuple[float, float], corrected: float | None) -> Row:
        names = [labels[index] for index in members]
        statistic, p_value = result
        decisive = p_value if corrected is None else corrected
        return {
            "problem": problem.name,
            "test": test,
            "models": " vs ".join(names),
            "repeats": values.shape[1],
            "statistic": statistic,
            "p_value": p_value,
            "p_holm": corrected,
            "differ": decisive < SIGNIFICANCE,
            "verdict": _verdict(names, values[list(members)], decisive, problem.optimum),
        }

    corrected = holm([p_value for _, p_value in results])
    return [
        row("Friedman", range(len(labels)), friedman(values), None),
        *(row("Wilcoxon", *each) for each in zip(pairs, results, corrected, strict=True)),
    ]


def _without_noise(problem: _Problem) -> Floats:
    """(optimizers, repeats), in which all that reach the optimum tie, and the rest keep six digits."""
    repeats = min(len(record.objectives) for _, record in problem.repeated)
    values = np.array([record.objectives[:repeats] for _, record in problem.repeated])
    rounded = np.array([without_last_digits(row) for row in values])
    # A failed search ranks last, by a difference that is larger than any other.
    largest = np.abs(rounded[np.isfinite(rounded)]).max(initial=0)
    rounded[np.isinf(rounded)] = 2 * largest + 1
    return np.where(problem.reached(values), problem.optimum, rounded)


def _ends_lower(first: Floats, second: Floats) -> bool:
    """By the sign of Wilcoxon's sum of signed ranks."""
    from scipy.stats import rankdata

    gaps = (first - second)[first != second]
    return bool(np.sign(gaps) @ rankdata(np.abs(gaps)) < 0)


def _verdict(names: list[str], values: Floats, p_value: float, optimum: float) -> str:
    everyone = joined(names)
    if (values == optimum).all():
        return f"{everyone} do not differ: every repeat ends within {100 * REACHED:g} % of the optimum."
    repeats = values.shape[1]
    evidence = f"(p = {p_value:.2g})"
    if p_value >= SIGNIFICANCE and repeats < _FEWEST_REPEATS:
        return f"{repeats} repeats are too few to tell whether {everyone} differ {evidence}."
    if p_value >= SIGNIFICANCE:
        return f"{everyone} do not differ by more than chance in {repeats} repeats {evidence}."
    if len(names) > 2:
        return f"{everyone} are not all alike {evidence}; the Wilcoxon tests compare each pair."
    better, worse = names if _ends_lower(*values) else names[::-1]
    return f"{better} ends lower than {worse} {evidence}."
