"""Schedulers and workers of our own, on loopback."""

import socket
import sys
from pathlib import Path

import pytest
from cluster.jobs import info_of, results_of, until

import geoml
from geoml.errors import UserError

pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def dask(launch, tmp_path):
    def start(role, *words, at=0):
        return launch(at, "dask", role, "--scheduler-file", tmp_path / "dask.json", *LOOPBACK, *words)

    return start


@pytest.fixture
def run(launch, spec, tmp_path):
    # Held at its first task, so it would hang if it did any fit itself.
    options = ("--no-report", "--out", tmp_path / "runs", "--scheduler", tmp_path / "dask.json")
    return lambda: launch(1, "geoml", "run", spec, *options)


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "100s")


def test_late_and_lost_workers_change_no_table(dask, run, unbroken):
    dask("scheduler", "--port", 0)
    job = run()
    until(lambda: "Waiting for Dask workers" in job.stderr)
    first = dask("worker", "--no-nanny", "--nthreads", 1, at=1)
    first.held()
    # It gets a share of the batch that was dealt out before it came.
    second = dask("worker", "--no-nanny", "--nthreads", 2, at=1)
    second.held()
    first.process.kill()
    second.release()
    assert job.status() == 0, job.stderr
    folder = Path(job.stdout.strip())
    assert results_of(folder) == results_of(unbroken)
    assert info_of(folder)["timings"]["engine"] == "dask"


@pytest.mark.parametrize(("victim", "message"), [(0, "scheduler was lost"), (1, "lack of memory")])
def test_a_lost_scheduler_or_a_fit_that_kills_workers_ends_the_run(victim, message, dask, run, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    cluster = [dask("scheduler", "--port", 0), dask("worker", "--no-nanny", "--nthreads", 1, at=30)]
    job = run()
    cluster[1].held()
    cluster[victim].process.kill()
    assert job.status() == 1
    assert message in job.stderr
    assert "Traceback" not in job.stderr
    assert list(Path(job.stdout.strip()).glob("checkpoint/*.zip"))


@pytest.mark.skipif(sys.platform == "win32", reason="under Wine, Dask's threads spin on after the attempt")
@pytest.mark.parametrize("listening", [False, True])
def test_a_scheduler_that_does_not_answer_leaves_no_folder(listening, spec, tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "0.3s")
    with socket.socket() as port, pytest.raises(UserError, match="does not answer"):
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        geoml.run(spec, out=tmp_path, scheduler=f"127.0.0.1:{port.getsockname()[1]}")
    assert not list(tmp_path.iterdir())


def test_a_missing_file_or_extra_is_named(spec, tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "0.1s")
    with pytest.raises(UserError, match="neither an address"):
        geoml.run(spec, out=tmp_path, scheduler=tmp_path / "none.json")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UserError, match=r"`cluster`.*pip install"):
        geoml.run(spec, out=tmp_path, scheduler=tmp_path / "none.json")
