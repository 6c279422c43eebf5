"""Spare cores for work that this process would otherwise do itself, and is never made to wait for."""

import sys
from collections.abc import Hashable
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from geoml.engine.allocation import can_fork, can_start_processes
from geoml.engine.base import Work

if TYPE_CHECKING:
    from geoml.engine.pool import Pool

# This process is busy, and the threads that pass on orders and answers need the interpreter's lock several
# times for each. At Python's usual 5 ms a turn, a helper would stand idle for a third of its time.
_SWITCH_SECONDS = 0.0002


class Helpers:
    """They take what is offered in its order. Whatever has no answer when it is needed is the caller's to do.

    So a helper that starts slowly, fails or is killed costs only time.
    """

    def __init__(self, work: Work, shared: Any, count: int) -> None:
        self.offered: list[Any] = []  # the keys
        self._answers: dict[Hashable, Any] = {}
        self._pool: Pool | None = None
        self._closing = ExitStack()
        # A helper that is not forked spends about as long on imports as one alone would save.
        fewest = 1 if can_fork() else 2
        if count >= fewest and can_start_processes():
            from geoml.engine import pool

            with suppress(OSError):  # such as a limit on processes
                self._pool = pool.Pool(work, shared, count)
                self._closing.callback(self._pool.close)
                self._switch_sooner()

    def offer(self, key: Hashable, item: Any) -> None:
        self.offered.append(key)
        if self._pool:
            self._pool.submit(item, partial(self._answers.__setitem__, key))

    def answer(self, key: Hashable) -> Any:
        """None unless it has come."""
        answer = self._answers.get(key)
        return None if isinstance(answer, BaseException) else answer

    def close(self) -> None:
        self._closing.close()

    def _switch_sooner(self) -> None:
        """The interval is the whole process's, so among reports in several threads the first restores it."""
        usual = sys.getswitchinterval()
        if usual > _SWITCH_SECONDS:
            sys.setswitchinterval(_SWITCH_SECONDS)
            self._closing.callback(sys.setswitchinterval, usual)
