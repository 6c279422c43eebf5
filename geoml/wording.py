"""Numbers and lists as people read them."""

import math
import re
import sys
from collections.abc import Iterable

from geoml.errors import listed

UNDEFINED = "undefined"
# Outside 10^-4 to 10^9, a power of ten reads better than a row of zeros.
_SMALLEST_POWER = -4
_LARGEST_POWER = 9


def significant(value: float, digits: int) -> float:
    """The nearest number that has so many significant digits."""
    return float(f"{value:.{digits}g}")


def compact(value: float, digits: int = 4) -> str:
    """At most so many significant digits, with no zeros added: 0.5, 12.35 or 1e-07. It can be read back."""
    return f"{_unsigned_zero(value):.{digits}g}"


def decimals(value: float, digits: int = 4) -> int | None:
    """The places that show `digits` significant ones; None where a power of ten reads better."""
    size = abs(significant(value, digits))
    if size == 0:
        return 0
    if not 10.0**_SMALLEST_POWER <= size < 10.0**_LARGEST_POWER:
        return None
    return max(0, digits - 1 - math.floor(math.log10(size)))


def rounded(value: float | None, digits: int = 4) -> str:
    """To so many significant digits, zeros included: 0.5000. No digit before the point is dropped."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    places = decimals(value, digits)
    if places is None:
        return short_exponent(f"{value:.{digits - 1}e}")
    return f"{_unsigned_zero(value):.{places}f}"


def fixed(value: float | None, places: int = 3) -> str:
    """To these places, unless the value is far too large for them."""
    if value is None or not abs(value) < 10.0 ** (_LARGEST_POWER - places):
        return rounded(value)
    return f"{_unsigned_zero(round(value, places)):.{places}f}"


def as_measured(value: float) -> str:
    """Six digits at most, and no added zeros. No digit before the point is dropped."""
    if 1e5 <= abs(value) < 10.0**_LARGEST_POWER:
        return f"{value:.0f}"
    return short_exponent(compact(value, 6))


def as_score(value: float) -> str:
    """For a narrow column: three digits below 1, as R² is given, and four above."""
    return rounded(value, 3 if abs(value) < 1 else 4)


def in_steps(value: float, step: float) -> str:
    """One of a series of multiples of a round step, such as 0.25, with the places that the step needs."""
    mantissa, _, power = f"{step:.1e}".partition("e")
    places = -int(power) if mantissa.endswith("0") else 1 - int(power)
    value = _unsigned_zero(round(value, places))
    if abs(places) <= -_SMALLEST_POWER:
        return f"{value:.{max(places, 0)}f}"
    if value == 0:
        return "0"
    return short_exponent(re.sub(r"\.?0*e", "e", f"{value:.12e}"))


def as_factor(log_error: float, prefix: str = "a factor of ") -> str:
    """An error of the natural logarithm, as the ratio that it stands for: 0.59 is "a factor of 1.8"."""
    if not abs(log_error) < math.log(sys.float_info.max):
        return UNDEFINED
    factor = math.exp(abs(log_error))
    return f"{prefix}{rounded(factor, 2 if factor >= 1.5 else 3)}"


def percent(share: float) -> str:
    return f"{100 * share:.0f} %"


def exact_percent(share: float) -> str:
    """For a setting, which rounding would misstate: 12.5 %, or a level of 99.9 %."""
    return f"{100 * share:g} %"


def short_exponent(text: str) -> str:
    """1e-07 as 1e-7, and 1e+09 as 1e9."""
    return re.sub(r"e\+?(-?)0*(?=\d)", r"e\1", text)


def with_minus(number: str) -> str:
    """With the printer's minus sign for each hyphen."""
    return number.replace("-", "−")


def _unsigned_zero(value: float) -> float:
    return value + 0.0  # -0.0 + 0.0 is 0.0


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def joined(items: Iterable[object], most: int = 12) -> str:
    """a, b and c."""
    texts = [str(item) for item in items]
    if 1 < len(texts) <= most:
        return f"{', '.join(texts[:-1])} and {texts[-1]}"
    return listed(texts, most)
