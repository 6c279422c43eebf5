import os
import signal
import sys
from contextlib import suppress

import pytest
from cluster.jobs import Job, write_wide_study

import geoml


@pytest.fixture(autouse=True)
def outside_any_job(monkeypatch):
    prefixes = ("SLURM", "PBS", "LSB", "NCPUS", "NSLOTS", "NHOSTS", "PE_HOSTFILE")
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def spec(tmp_path_factory):
    return write_wide_study(tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="session")
def unbroken(spec):
    return geoml.run(spec, out=spec.parent / "unbroken", jobs=1, report=False).path


@pytest.fixture
def launch(tmp_path):
    if sys.platform != "linux":
        pytest.skip("the gate reaches workers only where they are forked")
    jobs = []

    def start(at, *words, **options):
        jobs.append(Job(tmp_path / f"gate{len(jobs)}", at, *words, **options))
        return jobs[-1]

    yield start
    for job in jobs:
        job.release()
        if job.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(job.process.pid, signal.SIGKILL)
        job.process.wait()
