"""What every way of running work has in common, and the simplest: in this process."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from geoml.wording import counted

T = TypeVar("T")
# Called with one item and with what all items share. Workers import it by name.
Work = Callable[[Any, Any], Any]


class MachineError(RuntimeError):
    """A worker or a scheduler was lost. The message says all there is to say, so no traceback follows."""


class Engine:
    """Does the work in this process."""

    name = "process"
    workers = 1  # the most that it has had
    side_by_side = False  # whether the parts of a run wait for the workers at the same time

    def __init__(self, work: Work, shared: Any) -> None:
        self._work = work
        self._shared = shared
        self.notices: list[str] = []

    def describe(self) -> str:
        """What it is doing, in a few words. Any thread may ask."""
        return f"Fitting with {counted(self.workers, 'worker')}"

    def map(self, items: Sequence[Any]) -> Iterator[Any]:
        """Starts the items in their order, and gives the answers as they come."""
        return (self._work(item, self._shared) for item in items)

    def together(self, parts: Sequence[Callable[[], T]], most: int | None = None) -> list[T]:
        """The results of parts of a run that need nothing of each other, with `most` under way at once."""
        return [part() for part in parts]

    def close(self) -> None:
        """Stop at once, whatever is under way."""
