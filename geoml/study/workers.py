"""Running tasks through joblib, longest first."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from threadpoolctl import threadpool_limits

from geoml.study.progress import Progress
from geoml.study.tasks import Rows, Task, TaskResult, perform

# Below this estimate, starting workers costs more than they save.
_WORTH_WORKERS_SECONDS = 1.5
_LEAST_BUNDLE_SECONDS = 0.03


class Workers:
    """Use as a context manager. `jobs` None means as many as pay off."""

    def __init__(self, rows: Rows, jobs: int | None, seconds: float, progress: Progress) -> None:
        self._rows, self._progress = rows, progress
        self._stack = ExitStack()
        self.jobs = jobs or (_cores() if seconds > _WORTH_WORKERS_SECONDS else 1)
        self.timings: list[tuple[Task, float]] = []

    def __enter__(self) -> "Workers":
        self._stack.enter_context(threadpool_limits(1))
        if self.jobs > 1:
            from joblib import Parallel, parallel_config

            self._stack.enter_context(parallel_config("loky", inner_max_num_threads=1))
            parallel = Parallel(self.jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
            self._parallel = self._stack.enter_context(parallel)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(self, tasks: Sequence[Task]) -> list[TaskResult]:
        """The results, in the order of `tasks`."""
        by_key = {task.key: task for task in tasks}
        results = {}
        for done in self._dispatch(_bundles(tasks)):
            for key, result in done:
                results[key] = result
                self.timings.append((by_key[key], result.seconds))
                self._progress.advance(by_key[key].seconds)
        return [results[task.key] for task in tasks]

    def _dispatch(self, bundles: list[list[Task]]) -> Iterator[list[tuple[str, TaskResult]]]:
        if self.jobs == 1:
            return (_perform_all(bundle, self._rows) for bundle in bundles)
        return self._parallel((_perform_all, (bundle, self._rows), {}) for bundle in bundles)


def _cores() -> int:
    from joblib import cpu_count

    return cpu_count()


def _bundles(tasks: Sequence[Task]) -> list[list[Task]]:
    """Longest first, with the shortest tasks travelling together."""
    bundles: list[list[Task]] = []
    load = _LEAST_BUNDLE_SECONDS
    for task in sorted(tasks, key=lambda task: -task.seconds):
        if load >= _LEAST_BUNDLE_SECONDS:
            bundles.append([])
            load = 0.0
        bundles[-1].append(task)
        load += task.seconds
    return bundles


def _perform_all(bundle: list[Task], rows: Rows) -> list[tuple[str, TaskResult]]:
    return [(task.key, perform(task, rows)) for task in bundle]
