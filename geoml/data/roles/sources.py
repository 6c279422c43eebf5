"""Columns that say where rows come from: a site, a borehole, a study or a mix."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints, Mask
from geoml.data.parsing.labels import Labels
from geoml.data.parsing.names import Header
from geoml.data.prepare.values import Values
from geoml.data.roles.columns import NAMES, SOURCES, header_words, is_whole
from geoml.data.roles.mixes import lie_in_blocks

_PLURALS = {
    "mixes": r"mix(?:es|tures?)?",
    "batches": r"batch(?:es)?",
    "boreholes": r"bore ?holes?|borings?|bh|holes?",
    "sites": r"sites?|locations?|loca|projects?",
    "studies": r"study|studies|papers?|authors?|references?|citations?|doi",
    "sources": r"sources?",
    "groups": r"groups?|clusters?|series",
}
PLACES = ("boreholes", "sites", "studies")
_CATEGORY_WORD = re.compile(r"\b(?:type|class|grade|kind|category)\b")
_SUFFIX = r"id\w*|no|nr|num\w*|name|code|label|ref|#"
_LEAST_NAMED = 3  # two sites stay a category: a third is then outside the domain
_LEAST_NUMBERED = 5
_MANY = 8
_MORE_THAN_CLASSES = 20  # the Unified system has 15 classes of soil
_LEAST_FILLED = 0.5
_MOST_LABELS_A_ROW = 0.75
_CITATION = re.compile(r"[^\W\d]{2}.*\b(?:19|20)\d\d[a-z]?\b")


def plural_of(header: Header) -> str | None:
    """What a header such as `Site id` says that its labels are."""
    for plural, word in _PLURALS.items():
        if re.fullmatch(rf"(?:{word})(?: ?(?:{_SUFFIX}))?", header_words(header)):
            return plural
    return None


def label_codes(values: Values, name: str, rows: Mask) -> Ints:
    """Each row's label, numbered in order of appearance. Blanks share one number."""
    labels = values.labels(name)
    by_key = pd.factorize(np.array(labels.keys, object))[0]
    return pd.factorize(by_key[labels.codes[rows]])[0]


def group_codes(values: Values, columns: Sequence[str], rows: Mask) -> Ints:
    """The same number for rows that agree in these columns, in order of appearance."""
    groups = np.zeros(rows.sum(), np.intp)
    for name in columns:
        codes = label_codes(values, name, rows)
        groups = pd.factorize(groups * (codes.max() + 1) + codes)[0]
    return groups


def divides(labels: Ints, sets: Ints) -> bool:
    """Whether most rows lie in a set that has several labels."""
    labels_of_set = pd.Series(labels).groupby(sets).transform("nunique")
    return bool((labels_of_set > 1).mean() > 0.5)


def source_columns(
    values: Values, roles: Mapping[str, str | None], inputs: Sequence[str], target: str, rows: Mask
) -> list[str]:
    """Those of `roles` whose labels tie rows together, and are no property that a new row could share.

    An ordinary category, such as a type of soil, is not among them. A label that is mistaken for one does
    little harm, since a row with a new label is then outside the domain.
    """
    found = []
    for name, role in roles.items():
        header = values.sheet.headers[values.rules.places[name]]
        if header.unit or role not in (None, NAMES, SOURCES) or not _could_be_labels(values, name, rows):
            continue
        filled = rows & ~values[name].blank
        if filled.sum() < _LEAST_FILLED * rows.sum():
            continue
        codes = label_codes(values, name, filled)
        if not 0 < codes.max() < _MOST_LABELS_A_ROW * len(codes):
            continue
        count = int(codes.max()) + 1
        in_blocks = lie_in_blocks(codes)
        plural = plural_of(header)
        if role:
            # Specimens 1, 2 and 3 of each mix have nothing in common.
            is_source = in_blocks or count >= _MANY or bool(plural)
        elif plural in (*PLACES, "mixes", "batches"):
            is_source = count >= _LEAST_NAMED
        elif _CATEGORY_WORD.search(header_words(header)):
            is_source = False
        else:
            is_source = bool(plural and count >= _LEAST_NAMED) or _look_like_labels(
                values, name, target, filled, in_blocks
            )
            # A factor of an experiment is tried at the same settings of the other inputs.
            others = [other for other in inputs if other != name]
            is_source = is_source and not divides(codes, group_codes(values, others, filled))
        if is_source:
            found.append(name)
    return found


def _could_be_labels(values: Values, name: str, rows: Mask) -> bool:
    data = values[name].data
    return isinstance(data, Labels) or is_whole(data[rows])


def _look_like_labels(values: Values, name: str, target: str, rows: Mask, in_blocks: bool) -> bool:
    data = values[name].data
    if isinstance(data, Labels):
        return _look_like_names(data.levels(rows), in_blocks)
    return in_blocks and _only_counts(data[rows], values.numbers(target)[rows])


def _look_like_names(levels: tuple[str, ...], in_blocks: bool) -> bool:
    """Citations, serial names such as BH1 to BH6, or more labels than any classification has."""
    if len(levels) >= _LEAST_NAMED and all(_CITATION.search(level) for level in levels):
        return True
    if _are_serial(levels):
        return len(levels) >= (_LEAST_NUMBERED if in_blocks else _MANY)
    return in_blocks and len(levels) > _MORE_THAN_CLASSES


def _are_serial(levels: tuple[str, ...]) -> bool:
    """One stem with numbers that mostly go up by one. Grades such as C20, C25 and C30 do not."""
    parts = [found for level in levels if (found := re.fullmatch(r"(.*?)(\d{1,9})[A-Za-z]?", level))]
    if len(parts) < len(levels) or len({found[1].casefold() for found in parts}) > len(levels) / 3:
        return False
    return bool(np.median(np.diff(sorted(int(found[2]) for found in parts))) <= 2)


def _only_counts(numbers: Floats, y: Floats) -> bool:
    """Whether whole numbers count blocks of rows off. A dose that rises as evenly would move the target."""
    means = pd.Series(y).groupby(numbers, sort=False).mean()
    if len(means) < _MANY or not (np.diff(means.index) == 1).all() or means.index[0] not in (0, 1):
        return False
    # Von Neumann's ratio is about 2 for unrelated means, and far less along any smooth trend.
    return bool(np.mean(np.diff(means) ** 2) > means.var())
