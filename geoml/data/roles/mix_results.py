"""Columns that are results of a mix, as its strength is, and that nobody can weigh out.

Only the name can tell: in the numbers, a slump looks like any ingredient that varies with the others.
"""

import re

from geoml.data.parsing.names import in_small_letters

_RESULT = re.compile(
    r"\b(?:slump|workability|flowability|fluidity|flow (?:table|spread|diameter|value|time)"
    r"|^flow(?=$| mm| cm)"
    r"|spread diameter|(?:vebe|funnel|marsh) time|bleed(?:ing)?"
    r"|gwp|global warming|embodied|carbon footprint|co2 ?(?:e|eq|emissions?|footprint))\b"
)
_TALLY = re.compile(r"\b(?:gwp|global warming|embodied|carbon|e?co2 ?(?:e|eq)?|emissions?|cost|price)\b")
_SETTING = re.compile(r"\b(?:setting time|(?:initial|final) set(?:ting)?)\b")
_STRENGTH = re.compile(r"\b(?:strength|ucs|fc[mu]?)(?![a-z])")
_INGREDIENT = re.compile(
    r"\b(?:cement|binder|aggregates?|rock|fib(?:er|re)s?|steel|grade|class|design|target)\b"
)
_ADMIXTURE = re.compile(r"\b(?:agent|admixture|retainer|aid|dosage|dose)\b")  # such as a slump retainer


def is_mix_result(name: str) -> bool:
    return is_named(name, _RESULT)


def is_later_result(name: str, target: str) -> bool:
    """Whether this is the hardened mix's strength, while the target is known on the day of mixing."""
    return is_mix_result(target) and is_named(name, _STRENGTH) and not is_named(name, _INGREDIENT)


def is_tally(name: str) -> bool:
    """Whether this is added up from the ingredients, as a mix's carbon and its cost are."""
    return is_named(name, _TALLY)


def cannot_be_chosen(name: str) -> bool:
    """A setting time is an early sign of strength, and so an input. But it is no ingredient either."""
    return is_mix_result(name) or is_named(name, _SETTING)


def is_named(name: str, pattern: re.Pattern[str]) -> bool:
    words = " ".join(re.findall(r"[^\W_]+", in_small_letters(name).replace("₂", "2")))
    return bool(pattern.search(words)) and not _ADMIXTURE.search(words)
