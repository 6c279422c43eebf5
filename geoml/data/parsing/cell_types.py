"""Whether cells hold numbers, dates or words."""

import re
from collections import Counter

from geoml.data.parsing.cells import NO_VALUE, Cells, is_error, sample, text_of
from geoml.data.parsing.numbers import parse_number

_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DATE = re.compile(
    rf"(?:\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){{1,2}}"
    rf"|\d\d?\.?[- ]{_MONTH}(?:[-, ]+\d{{2,4}})?"
    rf"|{_MONTH}[- ]\d\d?,? \d{{4}})(?:[t ,]+\d\d?:\d\d.*)?|\d\d?:\d\d(?::\d\d)?"
)
_MOST_CATEGORIES = 8  # that look like numbers, as "2 layers" and "3 layers" do
_FAILED_NUMBER = re.compile(r"n\.?[pd]\.?|n/p|non-? ?plastic|[<>≤≥~≈]=? ?[\d.,]+")
_NEARLY_NUMBER = re.compile(r"\([\d.,]+\)|-?[\d.,]+(?:[-*]|\s*[±(].*|\s+[^\W\d].*)")


def is_numeric(cells: Cells) -> bool:
    """Typos do not make a numeric column categories, and nor does a PI that is mostly NP."""
    if cells.dtype != object:
        return True
    counts: Counter[str] = Counter()
    for cell, count in Counter(sample(cells)).items():
        if (text := text_of(cell)).casefold() not in NO_VALUE:
            counts[text] += count
    numbers = {text for text in counts if parse_number(text)}
    # So many different cells such as (7.59) or 12 ± 1 are neither names nor categories.
    nearly = {text for text in counts if _NEARLY_NUMBER.fullmatch(text) and not is_date(text)}
    if len(nearly) > _MOST_CATEGORIES:
        numbers |= nearly
    words = [text for text in counts if not (text in numbers or is_failed_number(text))]
    if not words:
        return bool(numbers) or any(map(is_error, counts))
    if 2 * sum(counts[text] for text in numbers) >= counts.total():
        return True
    return len(numbers) >= max(3, 2 * len(words))


def is_failed_number(text: str) -> bool:
    return is_error(text) or bool(_FAILED_NUMBER.fullmatch(text.casefold()))


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text.casefold()))
