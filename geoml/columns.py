"""What a model knows of a column."""

import re
from dataclasses import dataclass

from geoml.records import Record
from geoml.typography import plain

UNSEEN = -1.0
TRENDS = {"rises": 1, "falls": -1}


@dataclass(frozen=True, eq=False)
class Column(Record, tag="column"):
    """An input or the target.

    Inputs travel as one float matrix `X`. A category is held as its position in `levels`, or as
    `UNSEEN`; a blank that is to be filled with the median is NaN.
    """

    name: str
    unit: str | None = None
    levels: tuple[str, ...] | None = None
    formula: str | None = None  # set for a column of `dataset.derive`
    trend: int = 0  # from `dataset.trends`: +1 if the target never falls as it rises, -1 if it never rises
    display: str | None = None  # from `dataset.labels`, as it was typed

    @property
    def title(self) -> str:
        """The name for people to read."""
        return plain(self.display) if self.display else self.name

    @property
    def label(self) -> str:
        """The title with its unit."""
        title = self.title
        if not self.unit or f"({self.unit})" in title:
            return title
        # A name may end in its unit, as UCS_kPa does. `Curing period` ends in d only by chance.
        ends_in_unit = re.search(rf"(?<![^\W\d_]){re.escape(self.unit)}[)\] ]*$", title)
        return title if ends_in_unit and not self.display else f"{title} ({self.unit})"
