"""Something done now and then, also while the main thread is inside a long fit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread


@contextmanager
def ticking(seconds: float, tick: Callable[[], None]) -> Iterator[None]:
    stopped = Event()

    def repeat() -> None:
        while not stopped.wait(seconds):
            tick()

    thread = Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
