"""Signals that ask the command to stop, turned into an exception in its main thread."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, current_thread, main_thread

# Schedulers warn of a time limit with USR1, USR2 or XCPU. BREAK is Ctrl-Break on Windows.
_NAMES = ("SIGINT", "SIGBREAK", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGXCPU")
STOPPING = tuple(getattr(signal, name) for name in _NAMES if hasattr(signal, name))

_received: list[signal.Signals] = []
_deferring = Event()


class Interrupted(BaseException):
    """No Exception, so that it is never taken for a candidate's failure."""


def exit_status_of(number: int) -> int:
    """What a shell reports for a process that this signal ended."""
    return 128 + number


def listen() -> None:
    """From now on, a signal that asks to stop raises `Interrupted`."""
    owner = os.getpid()

    def stop(number: int, _: object) -> None:
        if os.getpid() != owner:  # a forked child, which inherits handlers
            os._exit(exit_status_of(number))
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
    if current_thread() is not main_thread():  # no signal is raised here
        yield
        return
    _deferring.set()
    try:
        yield
    finally:
        _deferring.clear()
    check()


@contextmanager
def children_shielded() -> Iterator[None]:
    """A process that starts during the block is deaf to Ctrl-C, also while it is still importing."""
    if sys.platform == "win32":
        import ctypes

        # With no handler, this sets a flag to ignore Ctrl-C, which children inherit.
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
    else:
        # Children inherit the mask. This process gets a signal that was held back as the block ends.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, STOPPING)
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def received() -> signal.Signals | None:
    return _received[0] if _received else None


def check() -> None:
    """Raise again. A library may have swallowed the exception, or made an error of its own from it."""
    if _received:
        raise Interrupted
