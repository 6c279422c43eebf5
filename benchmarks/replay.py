"""Runs geoml with the workers' jobs recorded, or replayed as pauses. `scaling.py` estimates with it.

python benchmarks/replay.py record|replay FILE ARGUMENTS...
In a replay a worker sleeps for as long as each job took, and then sends the recorded answer. So two cores can
stand in for many, while all else is real: start-up, forking, the order of the jobs, pipes and the checkpoint.
It needs Linux. The seconds that FILE itself cost are written to FILE.seconds.
"""

import pickle
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from geoml.cli.app import main
from geoml.models import kind_named
from geoml.study.fitting import workers
from geoml.study.results import splits

mode, file = sys.argv[1], Path(sys.argv[2])
jobs: dict[tuple[str, str], tuple[float, bytes]] = {}  # by target and name: the seconds and the answer
own_seconds = 0.0
perform_all = workers._perform_all
test_outer_fold = splits._test_outer_fold


def answer(key: tuple[str, str], job: Callable[[], Any]) -> Any:
    global own_seconds
    began = time.monotonic()
    if mode == "replay":
        seconds, pickled = jobs[key]
        result = pickle.loads(pickled)
        time.sleep(max(0, began + seconds - time.monotonic()))
        return result
    start = time.thread_time()
    result = job()
    end = time.thread_time()
    jobs[key] = end - start, pickle.dumps(result)
    own_seconds += time.thread_time() - end
    return result


def fit_bundle(bundle: list[Any], target: str, tables: Any) -> list[Any]:
    for task in bundle:
        for library in kind_named(task.kind).libraries:  # forked workers have them already
            import_module(library)
    return [
        answer((target, task.key), lambda task=task: perform_all([task], target, tables)[0])
        for task in bundle
    ]


def outer_fold(plan: Any, *arguments: Any) -> Any:
    return answer((plan.study.table.schema.target.name, plan.name), lambda: test_outer_fold(plan, *arguments))


if __name__ == "__main__":
    workers._perform_all = fit_bundle
    splits._test_outer_fold = outer_fold
    if mode == "replay":
        began = time.monotonic()
        jobs = pickle.loads(file.read_bytes())
        own_seconds = time.monotonic() - began
    sys.argv = ["geoml", *sys.argv[3:]]
    try:
        main()
    finally:
        if mode == "record":
            began = time.thread_time()
            file.write_bytes(pickle.dumps(jobs))
            own_seconds += time.thread_time() - began
        file.with_suffix(".seconds").write_text(str(own_seconds))
