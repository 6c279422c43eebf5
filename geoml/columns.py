"""What a model knows of a column."""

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
        bare = title.rstrip(")] ")
        is_within_word = self.unit[0].isalpha() and bare.removesuffix(self.unit)[-1:].isalpha()
        if bare.endswith(self.unit) and not is_within_word and not self.display:
            return title
        return f"{title} ({self.unit})"
