"""Columns that are results of a mix, as its strength is, and that nobody can weigh out.

Only the name can tell: in the numbers, a slump looks like any ingredient that varies with the others.
"""

import re

_RESULT = re.compile(
    r"\b(?:slump|workability|flowability|fluidity|flow (?:table|spread|diameter|value|time)"
    r"|^flow(?=$| mm| cm)"
    r"|spread diameter|(?:setting|vebe|funnel|marsh) time|(?:initial|final) set(?:ting)?|bleed(?:ing)?"
    r"|gwp|global warming|embodied|carbon footprint|co2 ?(?:e|eq|emissions?|footprint))\b"
)
_ADMIXTURE = re.compile(r"\b(?:agent|admixture|retainer|aid|dosage|dose)\b")  # such as a slump retainer


def is_mix_result(name: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    words = " ".join(re.findall(r"[^\W_]+", spaced.casefold().replace("₂", "2")))
    return bool(_RESULT.search(words)) and not _ADMIXTURE.search(words)
