"""The lines of `checks`, such as `test_r2 >= 0.8`."""

import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from geoml.errors import UserError
from geoml.evaluation.metrics import METRICS
from geoml.wording import rounded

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
    of: str | None = None  # `ln k`, where the figure is of the target's logarithm

    @property
    def value_text(self) -> str:
        value = rounded(self.value, 6)
        return f"{value}, of {self.of}" if self.of else value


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

    @property
    def figure(self) -> str:
        """The column without its part and its suffix: `rmse` for `test_rmse_high`."""
        return re.sub(r"^[a-z]+_|_(low|high|mean|sd)$", "", self.column)

    @property
    def is_on_scale(self) -> bool:
        if self.figure in METRICS:
            return not METRICS[self.figure].relative
        return self.figure == "width"


def apply_checks(
    lines: Iterable[str], row: Mapping[str, Any], logarithm: str | None = None
) -> list[CheckResult]:
    """Each line against a leaderboard row. An undefined value fails.

    `logarithm` names what was scored, if that is not the target itself.
    """
    results = []
    for line in lines:
        check = Check.parse(line)
        value = float(row.get(check.column, math.nan))
        passed = _COMPARISONS[check.comparison](value, check.limit)
        of = logarithm if check.is_on_scale else None
        results.append(CheckResult(line, None if math.isnan(value) else value, passed, of))
    return results
