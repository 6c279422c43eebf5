"""The lines of `checks`, such as `test_r2 >= 0.8`."""

import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from geoml.errors import UserError

_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
_LINE = re.compile(r"\s*(\w+)\s*(>=|<=|==|>|<)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*")


@dataclass(frozen=True)
class CheckResult:
    check: str
    value: float | None  # None where the figure is undefined
    passed: bool


@dataclass(frozen=True)
class Check:
    column: str
    comparison: str
    limit: float

    @classmethod
    def parse(cls, line: str) -> "Check":
        if not (match := _LINE.fullmatch(line)):
            raise UserError(
                f'"{line}" is not a leaderboard column, a comparison and a number: test_r2 >= 0.8'
            )
        return cls(match[1], match[2], float(match[3]))


def apply_checks(lines: Iterable[str], row: Mapping[str, Any]) -> list[CheckResult]:
    """Each line against a leaderboard row. An undefined value fails."""
    verdicts = []
    for line in lines:
        check = Check.parse(line)
        value = float(row.get(check.column, math.nan))
        passed = _COMPARISONS[check.comparison](value, check.limit)
        verdicts.append(CheckResult(check=line, value=None if math.isnan(value) else value, passed=passed))
    return verdicts
