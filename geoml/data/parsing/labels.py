"""A column read as labels: categories, groups or parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geoml.arrays import Floats, Ints, Mask
from geoml.columns import UNSEEN
from geoml.data.parsing.cells import Cells, distinct, label_key, text_of

BLANK_LEVEL = "(blank)"


@dataclass(frozen=True, eq=False)
class Labels:
    codes: Ints  # each row's position in `texts`
    texts: Sequence[str]

    @classmethod
    def of(cls, cells: Cells) -> "Labels":
        codes, uniques = distinct(cells)
        return cls(codes, [text_of(cell) for cell in uniques])

    @cached_property
    def keys(self) -> list[str]:
        return [label_key(text) for text in self.texts]

    @property
    def blank(self) -> Mask:
        return np.array([not text for text in self.texts])[self.codes]

    def per_row(self, items: Sequence[object]) -> Cells:
        """From one item for each of `texts`."""
        return np.array(items, object)[self.codes]

    def of_rows(self, rows: Mask) -> tuple[str, ...]:
        """These rows' labels, each in its commonest spelling."""
        spellings = self.spellings(rows)
        return tuple(spellings[self.keys[code]][0] for code in self.codes[rows].tolist())

    def spellings(self, rows: Mask) -> dict[str, list[str]]:
        """The ways in which these rows spell each label, the commonest first, by sorted key."""
        counts = np.bincount(self.codes[rows], minlength=len(self.texts))
        found: dict[str, list[str]] = {}
        for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
            found.setdefault(self.keys[code], []).append(self.texts[code])
        return {key: list(dict.fromkeys(found[key])) for key in sorted(found)}

    def levels(self, rows: Mask) -> tuple[str, ...]:
        return tuple(texts[0] for texts in self.spellings(rows).values())

    def positions(self, levels: Sequence[str]) -> Floats:
        known = {label_key(level): float(position) for position, level in enumerate(levels)}
        return np.array([known.get(key, UNSEEN) for key in self.keys])[self.codes]
