"""Parts of a run that wait for the workers at the same time."""

import signal
from contextlib import closing
from functools import partial
from pathlib import Path
from threading import Barrier, Thread
from types import SimpleNamespace

import pytest
from cluster.jobs import info_of, results_of, write_wide_study

import geoml
from geoml.engine.pool import Pool
from geoml.study.fitting.tuning import Tuner
from geoml.study.fitting.workers import _bundles

TWO_TARGETS = {
    "dataset": {"target": ["ucs", "water"]},
    "split": {"outer": 2, "folds": 3, "repeats": 2},
    "analyses": ["ablation", "learning_curve"],
}


@pytest.fixture(scope="module")
def two_targets(tmp_path_factory):
    """The spec, and the results of one process."""
    spec = write_wide_study(tmp_path_factory.mktemp("targets"), **TWO_TARGETS)
    return spec, by_target(geoml.run(spec, out=spec.parent / "one", jobs=1, report=False).path)


def by_target(folder):
    return [results_of(own) for own in sorted((folder / "targets").iterdir())]


def test_the_searches_of_every_target_and_split_are_under_way_at_once(two_targets, tmp_path, monkeypatch):
    spec, expected = two_targets
    all_begun = Barrier(2 * (1 + 2 * 2), timeout=60)
    tune = Tuner.tune

    def tune_once_all_have_begun(tuner):
        all_begun.wait()
        return tune(tuner)

    monkeypatch.setattr(Tuner, "tune", tune_once_all_have_begun)
    assert by_target(geoml.run(spec, out=tmp_path, jobs=2, report=False).path) == expected


def test_a_signal_stops_every_target_and_they_resume(two_targets, launch, tmp_path):
    spec, expected = two_targets
    job = launch(30, "geoml", "run", spec, "--jobs", 2, "--no-report", "--out", tmp_path / "runs")
    job.held(2)
    job.process.send_signal(signal.SIGINT)
    assert job.status() == 128 + signal.SIGINT
    assert "Traceback" not in job.stderr
    folder = Path(job.stdout.strip())
    assert [info_of(own)["status"] for own in (folder / "targets").iterdir()] == ["interrupted"] * 2
    assert launch(0, "geoml", "resume", folder, "--jobs", 2).status() == 0
    assert by_target(folder) == expected


def test_a_part_that_fails_ends_those_that_wait():
    with closing(Pool(eval, {}, 2)) as pool, pytest.raises(ZeroDivisionError):
        items = ["__import__('time').sleep(1000)", "1 / 0"]
        pool.together([partial(lambda item: list(pool.map([item])), item) for item in items])


def test_a_pool_closes_while_its_workers_are_still_starting():
    pool = Pool(eval, {}, 2)
    pool.map(["1", "2"])
    closer = Thread(target=pool.close, daemon=True)
    closer.start()
    closer.join(20)
    assert not closer.is_alive()


def test_bundles_shrink_towards_the_end_and_long_tasks_go_alone():
    tasks = [SimpleNamespace(seconds=seconds) for seconds in [0.01] * 500 + [0.15] * 3]
    bundles = _bundles(tasks, workers=2)
    sizes = [len(bundle) for bundle in bundles]
    assert sum(sizes) == len(tasks)
    assert [bundle[0].seconds for bundle in bundles[:3]] == [0.15] * 3
    assert max(sum(task.seconds for task in bundle) for bundle in bundles) < 0.21
    assert max(sizes) >= 19
    assert sizes[-4:] == [1] * 4
    assert len(_bundles(tasks[:60], workers=64)) == 60
