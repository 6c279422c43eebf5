import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from cluster.jobs import info_of, results_of
from studies import write_study

import geoml
from geoml.engine.allocation import allowed_cores
from geoml.engine.base import MachineError
from geoml.engine.pool import Pool
from geoml.runs.writer import new_folder


@pytest.fixture
def sixteen_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)), raising=False)


@pytest.mark.parametrize(
    ("variables", "cores"),
    [
        ({}, 16),
        ({"SLURM_CPUS_PER_TASK": "1", "SLURM_CPUS_ON_NODE": "2"}, 1),
        ({"SLURM_CPUS_ON_NODE": "4"}, 4),
        ({"SLURM_CPUS_ON_NODE": "4", "SLURM_STEP_NUM_TASKS": "4"}, 1),
        ({"SLURM_CPUS_PER_TASK": "64"}, 16),
        ({"PBS_NUM_PPN": "3", "PBS_NP": "12"}, 3),
        ({"NCPUS": "5"}, 5),
        ({"NSLOTS": "6"}, 6),
        ({"LSB_DJOB_NUMPROC": "7"}, 7),
        ({"NSLOTS": "12", "NHOSTS": "3"}, 4),
        ({"LSB_DJOB_NUMPROC": "12", "LSB_MCPU_HOSTS": "node1 9 node2 3 "}, 3),
        ({"LSB_DJOB_NUMPROC": "12", "LSB_MCPU_HOSTS": "alias1 9 alias2 3"}, 9),
        ({"LSB_DJOB_NUMPROC": "3", "LSB_HOSTS": "node1 node2 node2"}, 2),
        ({"NSLOTS": "12", "PE_HOSTFILE": "grid_engine"}, 5),
        ({"PBS_NP": "5", "PBS_NODEFILE": "pbs"}, 2),
        ({"PBS_NP": "6", "PBS_NUM_NODES": "2", "PBS_NODEFILE": "on_another_host"}, 3),
        ({"NCPUS": "8", "PBS_NODEFILE": "pbs"}, 8),
        ({"SLURM_CPUS_PER_TASK": "", "NCPUS": "many", "NSLOTS": "0"}, 16),
    ],
)
def test_cores_are_those_that_the_scheduler_gave(variables, cores, sixteen_cores, monkeypatch, tmp_path):
    monkeypatch.setattr("socket.gethostname", lambda: "Node2.cluster.example")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "grid_engine").write_text("node1 7 a.q@node1 UNDEFINED\nnode2 4 a.q@node2 0\nnode2 1 b.q 0\n")
    (tmp_path / "pbs").write_text("node1\nnode1\nnode1\nnode2.cluster\nnode2.cluster\n")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert allowed_cores(tmp_path) == cores


@pytest.mark.parametrize(
    ("listing", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/jobs/7", {"jobs/cpu.max": "400000 100000", "jobs/7/cpu.max": "max 100000"}, 4),
        ("2:cpu,cpuacct:/box", {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
    ],
)
def test_cores_keep_to_the_cgroup_quota(listing, files, cores, sixteen_cores, tmp_path):
    for name, text in (
        {"proc/self/cgroup": listing} | {f"sys/fs/cgroup/{k}": v for k, v in files.items()}
    ).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert allowed_cores(tmp_path) == cores


def test_runs_that_start_together_get_a_folder_each(tmp_path):
    with ThreadPoolExecutor(32) as threads:
        folders = list(threads.map(lambda n: new_folder(tmp_path, "a", {"n": b"%d" % n}), range(32)))
    assert [int((folder / "n").read_text()) for folder in folders] == list(range(32))
    assert set(tmp_path.iterdir()) == set(folders)


def test_workers_that_are_not_forked_write_the_same_files(spec, unbroken, tmp_path, monkeypatch):
    monkeypatch.setattr("geoml.engine.pool.can_fork", lambda: False)
    folder = geoml.run(spec, out=tmp_path, jobs=2, report=False).path
    assert info_of(folder)["timings"]["jobs"] == 2
    assert results_of(folder) == results_of(unbroken)


def test_a_small_study_starts_no_workers_unless_told_to(sixteen_cores, tmp_path):
    run = geoml.run(write_study(tmp_path, models=["cart"]), out=tmp_path, report=False)
    assert run.info["timings"]["engine"] == "process"


def test_a_workers_error_and_its_end_reach_the_parent():
    with closing(Pool(divmod, 0, 1)) as pool, pytest.raises(ZeroDivisionError):
        list(pool.map([1]))
    with closing(Pool(exec, {}, 1)) as pool, pytest.raises(MachineError, match="status 5"):
        list(pool.map(["import os; os._exit(5)"]))


THREADS = """
import os, numpy, threadpoolctl
from contextlib import closing
from geoml.engine.pool import Pool
from geoml.engine.threads import one_thread

late = "__import__('scipy.linalg') and "
late += "[pool['num_threads'] for pool in __import__('threadpoolctl').threadpool_info()]"
(before,) = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
with closing(Pool(eval, {}, 1)) as pool:
    assert set(*pool.map([late])) == {1}
with one_thread():
    assert set(eval(late)) == {1}
assert set(eval(late)) == {before}
assert os.environ["OPENBLAS_NUM_THREADS"] == "2"
"""


def test_blas_has_one_thread_whatever_the_environment_says_and_only_meanwhile():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2", "OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", THREADS], env=environment, check=True, timeout=120)


def test_without_a_terminal_progress_is_the_logs_lines(launch, tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    job = launch(0, "geoml", "run", write_study(tmp_path), "--no-report", "--out", tmp_path / "runs")
    assert job.status() == 0
    (log,) = tmp_path.glob("runs/*/run.log")
    lines = re.findall(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d .*", job.stderr, re.MULTILINE)
    assert lines == log.read_text().splitlines()
    assert lines[1].endswith("Fitting with 1 worker")
    assert not {"\r", "\x1b"} & set(job.stderr)


def test_a_terminal_gets_a_bar_and_no_color_takes_its_colours(tmp_path):
    terminal, ours = pytest.importorskip("pty").openpty()
    line = [sys.executable, "-m", "geoml", "run", write_study(tmp_path, models=["cart"]), "--no-report"]
    environment = os.environ | {"NO_COLOR": "1", "TERM": "xterm"}
    shown = b""
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=ours, cwd=tmp_path, env=environment):
        os.close(ours)
        with suppress(OSError):
            while chunk := os.read(terminal, 4096):
                shown += chunk
    os.close(terminal)
    assert re.search(rb"Fitting with 1 worker.* 0%", shown)
    assert not re.search(rb"\x1b\[(\d+;)*[349]\d[;m]", shown)


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe is another error there")
@pytest.mark.parametrize("word", ["--version", "schema"])
def test_a_closed_pipe_ends_a_command_in_silence(word):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "geoml", word], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_an_unexpected_error_is_one_message_and_its_traceback_is_in_the_log(tmp_path):
    code = "from geoml.study.lifecycle import session; session.run_study = None; import geoml.__main__"
    line = [sys.executable, "-c", code, "run", write_study(tmp_path), "--quiet"]
    done = subprocess.run(line, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 1
    assert done.stderr.startswith("Unexpected TypeError")
    assert "Traceback" not in done.stderr
    assert "Traceback" in (tmp_path / done.stdout.strip() / "run.log").read_text()


def test_a_study_that_can_fit_nothing_leaves_no_folder(tmp_path):
    spec = write_study(tmp_path, models={"curve": {"params": {"formula": "a * ln(-cement)"}}})
    with pytest.raises(ValueError, match="No candidate") as raised:
        geoml.run(spec, out=tmp_path / "runs")
    assert not hasattr(raised.value, "__notes__")
    assert not list((tmp_path / "runs").iterdir())
