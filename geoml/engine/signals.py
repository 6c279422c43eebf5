"""Signals that ask the command to stop, turned into an exception in its main thread."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

# Schedulers warn of a time limit with USR1, USR2 or XCPU.
_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGXCPU")
STOPPING = tuple(getattr(signal, name) for name in _NAMES if hasattr(signal, name))

_received: list[signal.Signals] = []
_deferring = Event()


class Interrupted(BaseException):
    """No Exception, so that it is never taken for a candidate's failure."""


def listen() -> None:
    owner = os.getpid()

    def stop(number: int, _: object) -> None:
        if os.getpid() != owner:  # a forked child, which inherits handlers
            os._exit(128 + number)
        # Only the first counts: a scheduler and a script often both send one, and tidying up must finish.
        if not _received:
            _received.append(signal.Signals(number))
            if not _deferring.is_set():
                raise Interrupted

    for number in STOPPING:
        under_nohup = number.name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN
        if not under_nohup:
            signal.signal(number, stop)


@contextmanager
def deferred() -> Iterator[None]:
    """A signal that comes during the block is raised as it ends."""
    _deferring.set()
    try:
        yield
    finally:
        _deferring.clear()
    check()


def received() -> signal.Signals | None:
    return _received[0] if _received else None


def check() -> None:
    """Raise again. A library may have swallowed the exception, or made an error of its own from it."""
    if _received:
        raise Interrupted
