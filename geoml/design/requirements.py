"""What a setting must give: `fc >= 45`, `fc >= 10 at age=1` or `12 <= slump <= 20`."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from geoml.errors import UserError

AT_LEAST = 1
AT_MOST = -1

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SIGN = r"[<>]=?|[≤≥]"
_BEFORE = rf"(?P<first>{_NUMBER})\s*(?P<first_sign>{_SIGN})\s*"
_AFTER = rf"\s*(?P<last_sign>{_SIGN})\s*(?P<last>{_NUMBER})"
_AT = r"(?:\s+at\s+(?P<at>.+))?"
# A target's own name may hold " at ", so the forms that end the name with a sign come first.
_FORMS = [
    re.compile(rf"(?:{_BEFORE})?(?P<target>.+?){_AFTER}{_AT}"),
    re.compile(rf"{_BEFORE}(?P<target>.+?)(?:\s+at\s+(?P<at>.+=.+))?"),
]
_BETWEEN_INPUTS = re.compile(r"(?:,| and )(?=[^=,]+=)")
_EXAMPLES = '"fc >= 45", "fc >= 10 at age=1" or "12 <= slump <= 20"'


@dataclass(frozen=True)
class Requirement:
    target: str | None  # None for a run's only target
    limits: dict[int, float]  # by side: AT_LEAST, AT_MOST or both
    at: tuple[str, ...] = ()  # inputs that have a value of their own here, as in "age=1"

    @property
    def name(self) -> str:
        """The result that it is about."""
        return f"{self.target}{self._at_text}"

    def __str__(self) -> str:
        if len(self.limits) == 2:
            return f"{self.limits[AT_LEAST]:g} <= {self.target} <= {self.limits[AT_MOST]:g}{self._at_text}"
        ((side, value),) = self.limits.items()
        sign = ">=" if side == AT_LEAST else "<="
        return f"{self.target} {sign} {value:g}{self._at_text}"

    @property
    def _at_text(self) -> str:
        return f" at {', '.join(self.at)}" if self.at else ""


def read_requirements(
    texts: Sequence[str],
    at_least: Sequence[float] = (),
    at_most: Sequence[float] = (),
    target: str | None = None,
) -> list[Requirement]:
    """From every use of `--require`, after that of `--at-least` and `--at-most`, which are on `target`."""
    limits = {}
    for option, side, values in (("--at-least", AT_LEAST, at_least), ("--at-most", AT_MOST, at_most)):
        if len(values) > 1:
            raise UserError(
                f"{option} is given {len(values)} times. For several requirements, use --require."
            )
        if values:
            limits[side] = values[0]
    requirements = [_read(text) for text in texts]
    if limits:
        given = " and ".join(
            [*(f"--at-least {low:g}" for low in at_least), *(f"--at-most {high:g}" for high in at_most)]
        )
        requirements.insert(0, Requirement(target, _checked(limits, given)))
    return requirements


def _read(text: str) -> Requirement:
    where = f'--require "{text}"'
    found = next(filter(None, (form.fullmatch(text.strip()) for form in _FORMS)), None)
    if found is None:
        raise UserError(f"{where} is not a requirement. Write it as {_EXAMPLES}, in double quotes.")
    parts = found.groupdict()
    limits = {}
    for end, signs_of_at_least in (("first", "<≤"), ("last", ">≥")):
        if parts.get(end):
            side = AT_LEAST if parts[f"{end}_sign"][0] in signs_of_at_least else AT_MOST
            if side in limits:
                raise UserError(f"{where} has two limits on one side. Write a range as 12 <= slump <= 20.")
            limits[side] = float(parts[end])
    at = _BETWEEN_INPUTS.split(parts["at"]) if parts["at"] else []
    target = parts["target"].strip().strip("`")
    return Requirement(target, _checked(limits, f"The limits of {where}"), tuple(each.strip() for each in at))


def _checked(limits: dict[int, float], given: str) -> dict[int, float]:
    if not all(map(math.isfinite, limits.values())):
        raise UserError(f"{given}: say what to reach with a finite number, such as 60.")
    if limits.get(AT_LEAST, -math.inf) >= limits.get(AT_MOST, math.inf):
        raise UserError(f"{given} contradict each other.")
    return dict(sorted(limits.items(), reverse=True))
