"""Every fit goes through here: to the checkpoint if it is there, or else to an engine, longest first."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import count
from threading import Lock
from typing import Any

from geoml.engine import signals
from geoml.engine.allocation import can_fork, can_start_processes
from geoml.engine.base import Engine, T
from geoml.errors import UserError
from geoml.records import as_saved
from geoml.runs.checkpoint import Checkpoint
from geoml.study.fitting.progress import Journal
from geoml.study.fitting.tasks import Task, TaskResult, WorkerTable, perform

Tables = Mapping[str, WorkerTable]  # by target

# The estimated work for which a worker is worth starting: one that is forked, and one that imports anew.
_FORKED_SECONDS = 0.04
_FRESH_SECONDS = 1.5
# Short tasks travel together, in bundles of a length between these.
_SHORT_BUNDLE_SECONDS = 0.002
_LONG_BUNDLE_SECONDS = 0.2
_BUNDLES_A_WORKER = 4


def open_engine(
    tables: Tables,
    seconds: float,
    jobs: int | None,
    cores: int,
    scheduler: str | None,
    libraries: Sequence[str],
) -> Engine:
    """Without `jobs`, as many of the `cores` as a study of that many `seconds` can use."""
    if scheduler is not None:
        if not find_spec("distributed"):
            raise UserError(
                '--scheduler needs Dask, the extra `cluster`. Add it with: pip install "dask[distributed]".'
            )
        from geoml.engine.cluster import Cluster

        return Cluster(_work, tables, scheduler)
    worth_a_worker = _FORKED_SECONDS if can_fork() else _FRESH_SECONDS
    processes = jobs or min(cores, math.ceil(seconds / worth_a_worker))
    if processes > 1 and can_start_processes():
        from geoml.engine.pool import Pool

        if can_fork():
            for library in libraries:
                import_module(library)
        return Pool(_work, tables, processes)
    return Engine(_work, tables)


class Workers:
    """One study's use of an engine. The parts that `together` runs may call it at the same time."""

    def __init__(self, engine: Engine, target: str, checkpoint: Checkpoint, journal: Journal) -> None:
        self._engine = engine
        self._target = target
        self._checkpoint = checkpoint
        self._journal = journal
        self._batches = count()
        self._lock = Lock()
        self._waiting = 0  # calls that are under way
        self._waiting_since = 0.0
        self.timings: list[dict[str, Any]] = []  # a row for each task
        self.seconds = 0.0  # during which some part of the study waited for fits

    def together(self, parts: Sequence[Callable[[], T]], most: int | None = None) -> list[T]:
        return self._engine.together(parts, most)

    def call(self, function: Callable[[], T]) -> T:
        """On a worker, if other parts of the study can go on meanwhile. Its result is not checkpointed."""
        if not self._engine.side_by_side:
            return function()
        (result,) = self._engine.map([partial(_without_tables, function)])
        return result

    def run(self, tasks: Sequence[Task]) -> list[TaskResult]:
        """The results, in the order of `tasks`."""
        if not tasks:
            return []
        batch = next(self._batches)
        by_key = {task.key: task for task in tasks}
        with self._timed():
            with self._lock:
                results = {key: result for key in by_key if (result := self._checkpoint.take(key))}
            for key, result in results.items():
                self._count(batch, by_key[key], result, restored=True)
            fresh = [task for task in tasks if task.key not in results]
            bundles = _bundles(fresh, self._engine.workers / self._waiting)
            for done in self._engine.map([partial(_perform_all, each, self._target) for each in bundles]):
                # A fit that a signal cut short could pass for a failed candidate.
                signals.check()
                for key, result in done:
                    results[key] = result
                    self._checkpoint.add(key, result, result.seconds)
                    self._count(batch, by_key[key], result, restored=False)
        return [results[task.key] for task in tasks]

    @contextmanager
    def _timed(self) -> Iterator[None]:
        with self._lock:
            if not self._waiting:
                self._waiting_since = time.perf_counter()
            self._waiting += 1
        yield
        with self._lock:
            self._waiting -= 1
            if not self._waiting:
                self.seconds += time.perf_counter() - self._waiting_since

    def _count(self, batch: int, task: Task, result: TaskResult, restored: bool) -> None:
        self._journal.advance(task.seconds, restored)
        self.timings.append(
            {
                "batch": batch,
                "model": task.label,
                "fits": len(task.group) * len(task.folds),
                "estimate": round(task.seconds, 5),
                "seconds": round(result.seconds, 5),
                "restored": restored,
            }
        )


def _bundles(tasks: Sequence[Task], workers: float) -> list[list[Task]]:
    """Longest first, in bundles that shrink with the work that is left, so that the workers end together.

    Even a small batch, such as a round of tuning, reaches all the `workers` that are its share.
    """
    left = sum(task.seconds for task in tasks)
    bundles: list[list[Task]] = []
    room = 0.0
    for task in sorted(tasks, key=lambda task: -task.seconds):
        if not bundles or task.seconds > room:
            bundles.append([])
            share = left / (_BUNDLES_A_WORKER * max(workers, 1))
            room = min(max(share, _SHORT_BUNDLE_SECONDS), _LONG_BUNDLE_SECONDS)
        bundles[-1].append(task)
        room -= task.seconds
        left -= task.seconds
    return bundles


def _work(item: Callable[[Tables], Any], tables: Tables) -> Any:
    return item(tables)


def _without_tables(function: Callable[[], T], _: Tables) -> T:
    return function()


def _perform_all(bundle: list[Task], target: str, tables: Tables) -> list[tuple[str, TaskResult]]:
    # As the checkpoint would give them back, and without what predictors cache as they predict.
    return [(task.key, as_saved(perform(task, tables[target]))[0]) for task in bundle]
