"""What a model knows of a column."""

from dataclasses import dataclass

from geoml.records import Record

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

    @property
    def label(self) -> str:
        """The name with its unit, for people to read."""
        if not self.unit or self.name.rstrip(")] ").endswith(self.unit):
            return self.name
        return f"{self.name} ({self.unit})"
