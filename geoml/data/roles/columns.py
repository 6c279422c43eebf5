"""What kind of column this is, and whether it is an input by default."""

import re
from collections.abc import Iterable

import numpy as np

from geoml.arrays import Floats
from geoml.data.parsing.cell_types import is_date, is_numeric
from geoml.data.parsing.cells import Cells, filled, label_key, sample, text_of
from geoml.data.parsing.names import Header, in_small_letters
from geoml.data.parsing.numbers import Notation, read_numbers
from geoml.data.roles.mixes import names_condition

NAMES = "names or numbers the specimens"
SOURCES = "names a mix, a batch or a source"
RUNNING = "a running number"
DATES = "dates"
REMARKS = "remarks"
CONSTANT = "the same in every row"
EMPTY = "empty"
GROUPS = "only names the groups"

_NUMBER = r"(?:id|identifier|no|nr|n°|nº|num|number|name|code|label|ref|reference|#)"
_SPECIMEN = r"(?:sample|specimen|test|lab|core|cube|record|case|row|run|serial|probe|muestra|replicate)"
_SOURCE = r"(?:mix|mixture|batch|study|reference|ref|source|paper|author|citation|doi|project|job|operator)s?"
_PLACE = r"(?:site|borehole|bh|hole|pile|location|group|cluster|series|set|block|family|subject)"
_SPECIMEN_HEADER = re.compile(
    rf"{_NUMBER}|index|unnamed: \d+|s/n|(?:{_SPECIMEN}|s[lr]?) ?{_NUMBER}|{_SPECIMEN}|.+ id"
)
_SOURCE_HEADER = re.compile(rf"{_SOURCE}(?: ?{_NUMBER})?|{_PLACE} ?{_NUMBER}")
_NUMBERED_THING = re.compile(f"{_SPECIMEN}|{_SOURCE}|{_PLACE}")
_GROUP_HEADER = re.compile(rf"{_PLACE}|.+ {_NUMBER}")
_DATE_HEADER = re.compile(r"(?:.* )?(?:date|datum|fecha|timestamp)(?: .*)?|(?:cast|tested|sampled) on")
_REMARKS_HEADER = re.compile(r"(?:.* )?(?:remarks?|notes?|comments?|observations?|bemerkung(?:en)?)|\w+ed by")
_DATE_VERBS = ("cast", "casting", "made", "moulded", "molded", "sampled", "received", "tested")
# 1990 and 2050, as a spreadsheet counts days.
_FIRST_SERIAL_DAY = 32_874
_LAST_SERIAL_DAY = 54_789

# How many cells are enough to judge by.
_FIRST_CELLS = 30
_DATE_CELLS = 20
_SHORT_COLUMN = 200
_MANY_CELLS = 2_000

_LEAST_NUMBERED = 0.9  # the share of rows that have a running number
_LEAST_SHUFFLED = 10  # fewer consecutive numbers in no order may be measurements
_LEAST_REGISTERED = 20
_LEAST_TICKS = 3
_LEAST_SHARE_TICKED = 0.05
_FEW_CATEGORIES = 6
_LEAST_ROWS_A_CATEGORY = 5
_LEAST_SPACES_IN_REMARKS = 3


def header_words(header: Header) -> str:
    """The header in small letters and plain words. Empty if it has a unit, as no label or date does."""
    if header.unit:
        return ""
    return " ".join(re.split(r"[\s_.\-]+", in_small_letters(header.stem))).strip()


def why_no_input(header: Header, cells: Cells, every_row: Cells, notation: Notation) -> str | None:
    """`cells` are those of the rows in use; running numbers show in `every_row`, which has no gaps."""
    words = header_words(header)
    if not sample(cells, 8):
        return EMPTY
    if _DATE_HEADER.fullmatch(words):
        return DATES
    if _REMARKS_HEADER.fullmatch(words):
        return REMARKS
    if not is_numeric(cells):
        return _why_not_categories(words, cells)
    return _why_not_numbers(header, cells, every_row, notation)


def _why_not_numbers(header: Header, cells: Cells, every_row: Cells, notation: Notation) -> str | None:
    words = header_words(header)
    # The first cells clear most columns of suspicion.
    first = read_numbers(cells[:_FIRST_CELLS], notation, None)
    known = first.values[~np.isnan(first.values)]
    different = len(set(known.tolist()))
    if different < 2 or _SPECIMEN_HEADER.fullmatch(words) or _SOURCE_HEADER.fullmatch(words):
        numbers = read_numbers(cells, notation, None)
        if np.isnan(numbers.values).all() and not numbers.faults:
            return EMPTY
        if (numbers.values == numbers.values[0]).all():
            return CONSTANT
        if reason := _named_as_labels(words, numbers.values):
            return reason
    if words in _DATE_VERBS and _are_serial_days(known):
        return DATES
    if header.unit or first.unit or not is_whole(known) or different < len(known):
        return None
    if names_condition(header.name):  # days and cycles go 1, 2, 3 too
        return None
    return RUNNING if _is_running(read_numbers(every_row, notation, None).values) else None


def _are_serial_days(values: Floats) -> bool:
    return bool(len(values) and _FIRST_SERIAL_DAY < values.min() <= values.max() < _LAST_SERIAL_DAY)


def only_names_groups(header: Header, cells: Cells, notation: Notation, alone: bool) -> bool:
    """A mix's number only names it, whereas its proportions are inputs too."""
    words = header_words(header)
    by_name = bool(_GROUP_HEADER.fullmatch(words))
    if not is_numeric(cells):
        return alone or by_name
    values = read_numbers(cells, notation, None).values
    codes = np.unique(values[~np.isnan(values)])
    counted = len(codes) > 2 and codes[-1] - codes[0] == len(codes) - 1
    return is_whole(codes) and not header.unit and (by_name or (alone and bool(counted)))


def is_whole(values: Floats) -> bool:
    return not (values > np.floor(values)).any()


def _named_as_labels(words: str, values: Floats) -> str | None:
    known = values[~np.isnan(values)]
    is_numbering = is_whole(known) and (len(np.unique(known)) == len(known) or (np.diff(known) >= 0).all())
    # These are also the density index, nitric oxide and any index property.
    if words in ("id", "no", "index") and not is_numbering:
        return None
    # Specimens and sites may be numbered 1.1, 1.2 and 2.1, but other fractions were measured.
    if _SPECIMEN_HEADER.fullmatch(words) and (is_whole(known) or _NUMBERED_THING.match(words)):
        return NAMES
    return SOURCES if _SOURCE_HEADER.fullmatch(words) and is_whole(known) else None


def is_register_number(values: Floats, y: Floats) -> bool:
    """Whole numbers that rise from row to row by uneven steps, as a laboratory's register gives them out.

    A measurement by which the table was sorted would repeat a value, or else bear on the target.
    """
    steps = np.diff(values)
    if len(values) < _LEAST_REGISTERED or not ((steps > 0).all() and is_whole(values)) or not np.ptp(steps):
        return False
    return is_unrelated(y)


def is_unrelated(y: Floats) -> bool:
    """Whether the rank correlation of `y` with its order is within two standard errors of 0."""
    ranks = np.argsort(np.argsort(y, kind="stable"))
    return bool(abs(np.corrcoef(np.arange(len(y)), ranks)[0, 1]) < 2 / np.sqrt(len(y)))


def is_ticked(cells: Cells) -> bool:
    """One short mark, such as `yes` or `x`, in a fair share of the rows, and blanks for no."""
    if cells.dtype != object or _count_levels(_texts(sample(cells))) != 1 or is_numeric(cells):
        return False
    marks = _texts(cells)
    is_common = max(_LEAST_TICKS, _LEAST_SHARE_TICKED * len(cells)) <= len(marks) < len(cells)
    return is_common and _count_levels(marks) == 1 and " " not in marks[0]


def _is_running(values: Floats) -> bool:
    """1, 2, 3 in order or, in a table that was sorted afterwards, in any order."""
    known = values[~np.isnan(values)]
    if len(known) < max(3, _LEAST_NUMBERED * len(values)) or np.ptp(known) != len(known) - 1:
        return False
    if len(known) >= _LEAST_SHUFFLED:
        known = np.sort(known)
    return bool((np.diff(known) == 1).all())


def _why_not_categories(words: str, cells: Cells) -> str | None:
    texts = _texts(sample(cells))
    if len(cells) > _SHORT_COLUMN and len(texts) / 2 < _count_levels(texts) < len(texts):
        # So few cells cannot tell many categories from names.
        texts = _texts(sample(cells, _MANY_CELLS))
    if not texts:
        return EMPTY
    if np.mean([is_date(text) for text in texts[:_DATE_CELLS]]) > 0.5:
        return DATES
    levels = _count_levels(texts)
    # `Test` or `Source` alone may well head a few categories.
    is_category = levels <= min(_FEW_CATEGORIES, len(texts) / _LEAST_ROWS_A_CATEGORY) and " " not in words
    if _SPECIMEN_HEADER.fullmatch(words) and not is_category:
        return NAMES
    if _SOURCE_HEADER.fullmatch(words) and not is_category:
        return SOURCES
    if is_ticked(cells):
        return None
    is_mostly_blank = filled(cells[:_MANY_CELLS]).mean() < 0.5
    if is_mostly_blank and (levels == 1 or levels > len(texts) / 3):
        return REMARKS
    if levels > max(len(texts) / 2, 3) or levels == len(texts):
        is_wordy = np.mean([text.count(" ") for text in texts]) >= _LEAST_SPACES_IN_REMARKS
        return REMARKS if is_wordy else NAMES
    if levels == 1 and _count_levels(map(text_of, set(cells.tolist()))) == 1:
        return CONSTANT
    return None


def _texts(cells: Iterable[object]) -> list[str]:
    return [text for cell in cells if (text := text_of(cell))]


def _count_levels(texts: Iterable[str]) -> int:
    return len({label_key(text) for text in set(texts)})
