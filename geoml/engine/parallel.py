"""What local and Dask workers have in common: several parts of a run can wait for them at once."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Any

from geoml.engine.base import Engine, T, Work

# No wait is longer, since Windows does not interrupt one for Ctrl-C.
_WAIT_SECONDS = 0.1


class ParallelEngine(Engine):
    def __init__(self, work: Work, shared: Any) -> None:
        super().__init__(work, shared)
        self.side_by_side = True
        self._failure: BaseException | None = None  # the first, which ends every part of the run

    def submit(self, item: Any, receive: Callable[[Any], None]) -> None:
        """Returns at once. Another thread calls `receive` with the answer, or with the exception."""
        raise NotImplementedError

    def map(self, items: Sequence[Any]) -> Iterator[Any]:
        answers: SimpleQueue[Any] = SimpleQueue()
        for item in items:
            self._raise_failure()
            self.submit(item, answers.put)
        return (self._next_answer(answers) for _ in items)

    def together(self, parts: Sequence[Callable[[], T]], most: int | None = None) -> list[T]:
        """Each part has a thread, so its items join the others' in the workers' queue.

        The first keeps the caller's thread, since a signal interrupts only the main one at once.
        """
        count = min(len(parts), most or len(parts))
        if count <= 1 or not self.side_by_side:
            return super().together(parts)
        with ThreadPoolExecutor(count - 1) as threads, self._failing_together():
            others = [threads.submit(self._run_part, part) for part in parts[1:]]
            first = parts[0]()
            while wait(others, _WAIT_SECONDS).not_done:
                self._raise_failure()
            return [first, *(future.result() for future in others)]

    def _run_part(self, part: Callable[[], T]) -> T:
        self._raise_failure()
        with self._failing_together():
            return part()

    @contextmanager
    def _failing_together(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.fail(error)
            raise

    def fail(self, error: BaseException) -> None:
        """From now on, whatever waits for the workers raises `error`."""
        self._failure = self._failure or error

    def _raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    def _next_answer(self, answers: SimpleQueue[Any]) -> Any:
        while True:
            self._raise_failure()
            try:
                answer = answers.get(timeout=_WAIT_SECONDS)
            except Empty:
                continue
            if isinstance(answer, BaseException):
                raise answer
            return answer
