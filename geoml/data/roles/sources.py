"""Columns that say where rows come from: a site, a borehole, a study or a mix."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints, Mask
from geoml.data.parsing.labels import Labels
from geoml.data.parsing.names import Header
from geoml.data.prepare.values import Values
from geoml.data.roles.codes import count_of, divides, group_codes, lie_in_blocks
from geoml.data.roles.columns import NAMES, SOURCES, header_words, is_whole
from geoml.data.roles.soundings import is_distance

PLACES = ("boreholes", "sites", "studies")

_HEADERS = {
    "mixes": r"mix(?:es|tures?)?",
    "batches": r"batch(?:es)?",
    "boreholes": r"(?:\w+ )?(?:bore ?hole|boring|bh|hole)s?|loca",
    "sites": r"(?:\w+ )?(?:site|project)s?|locations?",
    "studies": r"(?:\w+ )?(?:stud(?:y|ies)|papers?|authors?)|references?|citations?|doi",
    "sources": r"(?:data )?sources?",
    "samples": r"samp(?:les?)?",
    "groups": r"groups?|clusters?|series",
}
_SUFFIX = r"id\w*|no|nr|num\w*|name|code|label|ref|#"
_CATEGORY_WORD = re.compile(r"\b(?:type|class|grade|kind|category)\b")
_MATERIAL_WORD = re.compile(r"\b(?:soil|rock|material|lithol|geolog|formation|strat|layer|unit|facies|uscs)")
# What the labels of such a category say: soils, rocks, their states and the Unified system's symbols.
# With a number, as in CH-1 or GW-2, such a symbol is a hole.
_MATERIAL_LABEL = re.compile(
    r"(?i:\b(?:(?:clay|silt|sand|gravel|peat|loam|marl|chalk|shale|schist|tuff|till|fill|loess|rock)s?"
    r"|(?:sand|lime|mud|silt|clay|dolo)stone|\w{3,}ite|basalt|gneiss|gabbro|marble|slate|conglomerate"
    r"|alluvium|weathered|fresh|soft|firm|stiff|loose|dense)\b)|^(?:[GS][WPMC]|[CMO][LIH])\b(?![-–./ #]*\d)"
)
_SIZE_WORD = re.compile(r"length|height|width|span|diameter|thickness|spacing", re.IGNORECASE)
_CITATION = re.compile(r"[^\W\d]{2}.*\b(?:19|20)\d\d[a-z]?\b")
_SERIAL_NAME = re.compile(r"(?P<stem>.*?)(?P<number>\d{1,9})[A-Za-z]?")

_LEAST_FILLED = 0.5
_MOST_LABELS_A_ROW = 0.75
_LEAST_NAMED = 3  # two sites stay a category: a third is then outside the domain
_LEAST_SERIAL = 5
_LEAST_NAMES_A_STEM = 3
_MANY = 8  # more than a scale of grades has, or a set of replicates
_MORE_THAN_CLASSES = 20  # the Unified system has 15 classes of soil
_LEAST_SHARE_CONTINUED = 0.65  # of the rows follow one with their label, so a hole has three or more
_NEARLY_ALL = 0.9
_GRADED = 0.9  # the rank correlation of grades with the target's means
_CROSSED = 1 / 3  # the share of a factor's levels that are tried at one setting
_FIRST_NUMBERS = (0, 1)  # after any hundreds
_MOST_WITHIN = 0.5  # the target's variance within a source, over its whole variance


def plural_of(name: str) -> str | None:
    """What a header such as `Site id` says that its labels are."""
    words = header_words(Header(Header(name).stem))
    fitting = (
        plural for plural, noun in _HEADERS.items() if re.fullmatch(rf"(?:{noun})(?: ?(?:{_SUFFIX}))?", words)
    )
    return next(fitting, None)


def names_sources(
    values: Values, name: str, role: str | None, inputs: Sequence[str], target: str, rows: Mask
) -> bool:
    """Whether this column's labels tie rows together, and are no property that a new row could share.

    `role` is why it is no input anyway. An ordinary category, such as a type of soil, is no source. A
    source that is mistaken for one does little harm, since a row with a new label is outside the domain.
    """
    if role not in (None, NAMES, SOURCES):
        return False
    if role == NAMES and len(pd.unique(values.cells(name)[rows])) > _MOST_LABELS_A_ROW * rows.sum():
        return False  # as below, without first reading every specimen's name
    column = values[name]
    labelled = rows & ~column.blank
    plural = plural_of(name)
    # Under a header that vouches for them, labels such as 137.2 are no measurements.
    is_measured = not (isinstance(column.data, Labels) or plural) and (
        column.unit or not is_whole(column.data[rows])
    )
    if is_measured or labelled.sum() < _LEAST_FILLED * rows.sum():
        return False
    codes = group_codes(values, [name], labelled)
    count = count_of(codes)
    if not 1 < count <= _MOST_LABELS_A_ROW * len(codes):
        return False
    if role:
        # Specimens 1, 2 and 3 of each mix have nothing in common.
        return lie_in_blocks(codes) or count >= _MANY or plural is not None
    if count < _LEAST_NAMED or _CATEGORY_WORD.search(header_words(Header(name))):
        return False
    if plural in (*PLACES, "mixes", "batches"):
        return True
    y = values.numbers(target)[labelled]
    are_boreholes = _are_boreholes(values, name, inputs, labelled)
    if not (plural or are_boreholes or _look_like_sources(column.data, labelled, y, lie_in_blocks(codes))):
        return False
    # A factor of an experiment is tried at the same settings of the other inputs. Sources share a setting
    # only by chance, and so only a few of them at a time.
    settings = group_codes(values, [other for other in inputs if other != name], labelled)
    return not divides(codes, settings, _CROSSED)


def _are_boreholes(values: Values, name: str, inputs: Sequence[str], rows: Mask) -> bool:
    """Soils sorted by depth, or piles by length, have the numbers of a log too. Only the words differ."""
    labels = values[name].data
    has_places = any(plural_of(other) in PLACES for other in values.rules.places)
    if not isinstance(labels, Labels) or has_places or _names_materials(name, labels.levels(rows)):
        return False
    codes = group_codes(values, [name], rows)
    return any(
        _go_down_each(codes, numbers[rows])
        for other, numbers in values.typed_numbers(inputs)
        if is_distance(Header(other, values[other].unit)) and not _SIZE_WORD.search(other)
    )


def _names_materials(name: str, levels: Sequence[str]) -> bool:
    """By the header, or by half of the labels: one borehole may well lie in Chalk Lane."""
    share = np.mean([bool(_MATERIAL_LABEL.search(level)) for level in levels])
    return bool(_MATERIAL_WORD.search(header_words(Header(name))) or share >= 0.5)


def _go_down_each(codes: Ints, depth: Floats) -> bool:
    """Whether each label fills one block of rows, down which the depth grows, to start again in the next.

    That is a log of boreholes, whatever they are called. The strata of one hole do not start again.
    """
    same_label = np.diff(codes) == 0
    steps = np.diff(depth)
    if not lie_in_blocks(codes) or same_label.mean() < _LEAST_SHARE_CONTINUED:
        return False
    return bool(np.mean(steps[same_label] > 0) >= _NEARLY_ALL and np.mean(steps[~same_label] < 0) > 0.5)


def _look_like_sources(data: Labels | Floats, rows: Mask, y: Floats, in_blocks: bool) -> bool:
    """Citations, serial names, more labels than any classification has, or numbers that count."""
    if not isinstance(data, Labels):
        return _are_numbered_off(data[rows], y, in_blocks)
    levels = data.levels(rows)
    if all(map(_CITATION.search, levels)) or (in_blocks and len(levels) > _MORE_THAN_CLASSES):
        return True
    return _are_serial(pd.Series(y).groupby(data.per_row(data.keys)[rows]).mean())


def _are_serial(means: "pd.Series[float]") -> bool:
    """Whether the labels of the target's `means` are names such as BH1 to BH6.

    Grades look alike. But C20, C25 and C30 go up in fives, and the target follows W1 to W5.
    """
    names = [found for label in means.index if (found := _SERIAL_NAME.fullmatch(label))]
    stems = {found["stem"] for found in names}
    if len(names) < max(len(means), _LEAST_SERIAL, _LEAST_NAMES_A_STEM * len(stems)):
        return False
    numbers = pd.Series([int(found["number"]) for found in names], means.index)
    if (numbers % 5 == 0).mean() > 0.5 or numbers.nunique() == 1 or means.nunique() == 1:
        return False
    return len(names) >= _MANY or abs(numbers.rank().corr(means.rank())) < _GRADED


def _are_numbered_off(numbers: Floats, y: Floats, in_blocks: bool) -> bool:
    """Whether whole numbers go 1, 2, 3 or 101, 102, 103. A dose that did so would move the target.

    Each must fill a block of rows, or else have its own level of the target, unlike an idle count.
    """
    by_number = pd.Series(y).groupby(numbers)
    means = by_number.mean()
    if len(means) < _MANY or means.index[0] % 100 not in _FIRST_NUMBERS or (np.diff(means.index) != 1).any():
        return False
    within = ((y - by_number.transform("mean")) ** 2).sum() / (len(y) - len(means))
    if not in_blocks and within > _MOST_WITHIN * y.var(ddof=1):
        return False
    # Von Neumann's ratio, mean(step^2) / variance, is about 2 for unrelated means and near 0 along a trend.
    return bool(np.mean(np.diff(means) ** 2) > means.var())
