"""What local and Dask workers have in common: several parts of a run can wait for them at once."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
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
        """Each part has a thread, so its items join the others' in the workers' queue."""
        count = min(len(parts), most or len(parts))
        if count <= 1 or not self.side_by_side:
            return super().together(parts)
        threads = ThreadPoolExecutor(count)
        try:
            futures = [threads.submit(part) for part in parts]
            unfinished = set(futures)
            while unfinished:
                finished, unfinished = wait(unfinished, _WAIT_SECONDS, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
        except BaseException as error:
            self.fail(error)
            raise
        finally:
            threads.shutdown(cancel_futures=True)
        return [future.result() for future in futures]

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
