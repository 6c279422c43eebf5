"""Numbers and lists as people read them."""

import math
import re
import sys
from collections.abc import Iterable

from geoml.errors import listed

UNDEFINED = "undefined"


def decimals(value: float, digits: int = 4) -> int | None:
    """The places that show `digits` significant ones; None where a power of ten reads better."""
    size = abs(float(f"{value:.{digits}g}"))
    if size and not 1e-4 <= size < 1e9:
        return None
    return max(0, digits - 1 - math.floor(math.log10(size))) if size else 0


def rounded(value: float | None, digits: int = 4) -> str:
    if value is None or not math.isfinite(value):
        return UNDEFINED
    places = decimals(value, digits)
    return short_exponent(f"{value:.{digits - 1}e}") if places is None else f"{value + 0.0:.{places}f}"


def fixed(value: float | None, places: int = 3) -> str:
    """To these places, unless the value is far too large for them."""
    if value is None or not abs(value) < 10.0 ** (9 - places):
        return rounded(value)
    return f"{round(value, places) + 0.0:.{places}f}"


def as_measured(value: float) -> str:
    """Six digits at most, and no added zeros."""
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e9 else short_exponent(f"{value + 0.0:.6g}")


def as_factor(log_error: float) -> str:
    """An error of the natural logarithm, as the ratio that it stands for: 0.59 is "a factor of 1.8"."""
    if not abs(log_error) < math.log(sys.float_info.max):
        return UNDEFINED
    factor = math.exp(abs(log_error))
    return f"a factor of {rounded(factor, 2 if factor >= 1.5 else 3)}"


def percent(share: float) -> str:
    return f"{100 * share:.0f} %"


def short_exponent(text: str) -> str:
    return re.sub(r"e\+?(-?)0*(?=\d)", r"e\1", text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def joined(items: Iterable[object], most: int = 12) -> str:
    """a, b and c."""
    texts = [str(item) for item in items]
    return f"{', '.join(texts[:-1])} and {texts[-1]}" if 1 < len(texts) <= most else listed(texts, most)
