"""Recognising a unit, and telling whether two are the same. Nothing is ever converted."""

import re
import unicodedata

_SYMBOLS = r"""
    [kmg]?pa|[km]?n|[kmµμ]?g|[kcdmµμun]?m|[mk]?l|[km]?j|[km]?wh?|[km]?hz|[km]?nm|m?v|m?s|[hdtk]|m?mol|meq|
    [pkt]sf|[pk]si|pcf|kips?|kgf|tf|lb[sf]?|ft|in|inch(?:es)?|cc|bar|atm|ppm|rpm|rev|rad|ohms?|ω|cp|
    sec(?:ond)?s?|min(?:ute)?s?|hrs?|hours?|days?|weeks?|months?|yrs?|years?|tage?|jours?|d[ií]as|
    deg(?:ree)?s?|°\s?[cf]?|%|‰|pct|percent|wt|vol|tons?|tonnes?|met(?:er|re)s?|blows?|cycles?|
    [км]?па|[км]?н|к?г|[см]?м|сут(?:ок|ки)?
"""
_FACTOR = rf"(?:\d{{1,3}}\s?)?(?:{_SYMBOLS})\.?(?:\^?[-−]?\d)?"
_UNIT = re.compile(rf"(?:1/)?{_FACTOR}(?:(?:\s?[/·*]\s?|\s|-|(?=%)){_FACTOR}){{0,3}}", re.VERBOSE)
_NO_UNIT = {"", "-", "--", "–", "—", "−", "/", "none", "dimensionless", "unitless"}
_SAME = {
    "%": "pct percent wt% wt.%",
    "d": "day days tag tage jour jours dias días",
    "h": "hr hrs hour hours",
    "s": "sec second seconds",
    "min": "mins minute minutes",
    "m": "meter meters metre metres",
    "°": "deg degree degrees",
    "kpa": "kn/m2 кпа",
    "mpa": "mn/m2 n/mm2 мпа",
    "g/cm3": "g/cc t/m3",
}
_USUAL = {other: usual for usual, others in _SAME.items() for other in others.split()}


def is_unit(text: str) -> bool:
    """A duration such as `28 d` is not one."""
    folded = _folded(text)
    return len(folded) < 30 and not re.match(r"\d(?!/)", folded) and bool(_UNIT.fullmatch(folded))


def means_no_unit(text: str) -> bool:
    return _folded(text) in _NO_UNIT


def same_unit(first: str, second: str) -> bool:
    return unit_spellings(first) == unit_spellings(second)


def unit_spellings(unit: str) -> list[str]:
    """All the ways to write it, in lower case and without spaces or ^."""
    spelling = re.sub(r"[\s^]", "", _folded(unit))
    usual = _USUAL.get(spelling, spelling)
    return [usual, *_SAME.get(usual, "").split()]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text.replace("º", "°")).casefold().strip()
