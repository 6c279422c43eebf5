import errno
import json
import os
import random
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest
from cluster.jobs import info_of, is_running, results_of, until, write_wide_study
from studies import command, write_study

import geoml
from geoml.engine.threads import one_thread
from geoml.errors import UserError
from geoml.study.fitting import workers
from geoml.study.fitting.progress import Progress
from geoml.study.lifecycle import execute


def resume(folder):
    with one_thread():
        return execute.resume(folder, execute.Options(jobs=1), Progress())


def restored(folder):
    return pd.read_csv(folder / "timings.csv")["restored"]


def interrupt(spec, out, task):
    """Ctrl-C during that task of a run from Python."""
    perform, calls = workers.perform, iter(range(task))

    def counted(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return perform(*arguments)

    before = set(out.glob("*"))
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt, match="geoml resume"):
        patch.setattr(workers, "perform", counted)
        geoml.run(spec, out=out, jobs=1, report=False)
    (folder,) = set(out.glob("*")) - before
    return folder


@pytest.fixture(scope="module")
def half_done(spec, unbroken, tmp_path_factory):
    return interrupt(spec, tmp_path_factory.mktemp("half"), len(restored(unbroken)) // 2)


@pytest.fixture
def stopped(half_done, tmp_path):
    return Path(shutil.copytree(half_done, tmp_path / "moved"))


@pytest.mark.parametrize("seed", range(3))
def test_a_run_killed_at_any_task_resumes_to_the_same_files(seed, spec, unbroken, launch, tmp_path):
    task = random.Random(seed).randrange(20, len(restored(unbroken)))
    job = launch(task, "geoml", "run", spec, "--no-report", "--jobs", 1, "--out", tmp_path / "runs")
    job.held()
    until(lambda: list(tmp_path.glob("runs/*/checkpoint/*.zip")))
    job.process.kill()
    job.status()
    (folder,) = (tmp_path / "runs").iterdir()
    assert info_of(folder)["status"] == "running"
    resume(folder)
    assert results_of(folder) == results_of(unbroken)
    assert info_of(folder)["notices"] == info_of(unbroken)["notices"]
    assert 0 < restored(folder).sum() < task
    assert {file.name for file in folder.iterdir()} == {file.name for file in unbroken.iterdir()}


def test_a_run_killed_in_its_report_fits_nothing_again(launch, tmp_path, monkeypatch):
    job = launch("report", "geoml", "run", write_study(tmp_path, models=["cart"]), "--out", tmp_path / "runs")
    job.held()
    job.process.kill()
    job.status()
    (folder,) = (tmp_path / "runs").iterdir()
    before = results_of(folder)
    assert info_of(folder)["status"] == "running"
    monkeypatch.setattr(workers, "perform", None)
    assert resume(folder).status == "complete"
    assert (folder / "report.html").exists()
    assert results_of(folder) == before


@pytest.mark.parametrize(("number", "whole_group"), [(signal.SIGTERM, False), (signal.SIGINT, True)])
def test_a_signal_stops_the_workers_and_says_how_to_go_on(number, whole_group, spec, launch, tmp_path):
    job = launch(20, "geoml", "run", spec, "--no-report", "--jobs", 2, "--out", tmp_path / "my runs")
    held = job.held()
    (os.killpg if whole_group else os.kill)(job.process.pid, number)
    assert job.status() == 128 + number
    (folder,) = (tmp_path / "my runs").iterdir()
    assert job.stdout == f"{folder}\n"
    assert job.stderr.endswith(
        f"Interrupted by {number.name}.\nTo go on from here: geoml resume '{folder}'\n"
    )
    assert "Traceback" not in job.stderr
    assert info_of(folder)["status"] == "interrupted"
    assert not any(map(is_running, held))


def test_a_folder_in_use_is_refused_and_no_worker_outlives_its_parent(spec, unbroken, launch, tmp_path):
    job = launch(1, "geoml", "run", spec, "--no-report", "--jobs", 2, "--out", tmp_path / "runs")
    held = job.held()
    (folder,) = (tmp_path / "runs").iterdir()
    with pytest.raises(UserError, match="in use"):
        resume(folder)
    assert info_of(folder)["attempts"] == 1
    job.process.kill()
    until(lambda: not any(map(is_running, held)))
    assert results_of(resume(folder).path) == results_of(unbroken)


def test_a_worker_killed_for_memory_leaves_a_run_to_resume(spec, unbroken, launch, tmp_path):
    job = launch(20, "geoml", "run", spec, "--no-report", "--jobs", 2, "--out", tmp_path / "runs")
    os.kill(job.held()[0], signal.SIGKILL)
    assert job.status() == 1
    assert "lack of memory" in job.stderr
    assert "Traceback" not in job.stderr
    folder = Path(job.stdout.strip())
    assert info_of(folder)["status"] == "failed"
    resumed = command("resume", folder, "--jobs", 2, "--quiet")
    assert (resumed.returncode, resumed.stdout, resumed.stderr) == (0, job.stdout, "")
    assert results_of(folder) == results_of(unbroken)
    assert "error" not in info_of(folder)


@pytest.mark.parametrize("damage", ["cut", "flipped", "empty"])
def test_a_damaged_checkpoint_is_done_again(damage, stopped, unbroken):
    for file in (stopped / "checkpoint").iterdir():
        content = bytearray(file.read_bytes())
        content[-len(content) // 20] ^= 1
        file.write_bytes({"cut": content[: len(content) // 2], "flipped": content, "empty": b""}[damage])
    (stopped / "tables" / ".leaderboard.csv.0a1b2c3d4e5f.part").write_text("model,")
    resume(stopped)
    assert not restored(stopped).any()
    assert results_of(stopped) == results_of(unbroken)


def test_the_checkpoint_of_another_seed_is_not_used(stopped, unbroken, tmp_path):
    other = interrupt(write_wide_study(tmp_path / "other", seed=1), tmp_path / "runs", 40)
    shutil.rmtree(stopped / "checkpoint")
    shutil.copytree(other / "checkpoint", stopped / "checkpoint")
    assert results_of(resume(stopped).path) == results_of(unbroken)


def test_a_disk_that_fills_at_any_write_leaves_nothing_or_a_run_to_resume(tmp_path):
    spec = write_study(tmp_path, models=["cart"], split={"folds": 2})
    expected = results_of(geoml.run(spec, out=tmp_path / "whole", report=False).path)
    write_bytes = Path.write_bytes
    for room in range(0, 100, 2):
        writes = iter(range(room))

        def filling(path, content, writes=writes):
            if next(writes, None) is None:
                write_bytes(path, content[: len(content) // 2])
                raise OSError(errno.ENOSPC, "No space left on device")
            return write_bytes(path, content)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Path, "write_bytes", filling)
            try:
                geoml.run(spec, out=tmp_path / str(room), report=False)
                break
            except OSError as error:
                assert error.filename.startswith(str(tmp_path / str(room)))
        for folder in (tmp_path / str(room)).iterdir():
            assert info_of(folder)["status"] != "complete"
            assert results_of(resume(folder).path) == expected
    assert 10 < room < 98


@pytest.mark.parametrize("member", ["spec.yaml", "data.csv", "tables/rows.csv"])
def test_an_edited_folder_is_refused(member, stopped):
    (stopped / member).write_text((stopped / member).read_text().replace("1", "2", 1))
    with pytest.raises(UserError, match=f"{Path(member).name} was edited"):
        resume(stopped)
    assert info_of(stopped)["status"] == "interrupted"


def test_a_link_in_the_folder_is_not_written_through(stopped, tmp_path, link):
    (stopped / "run.log").unlink()
    link(stopped / "run.log", tmp_path / "elsewhere")
    with pytest.raises(UserError, match="is a link"):
        resume(stopped)
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize("content", ["", "the user's own figures"])
def test_a_torn_or_edited_table_is_set_aside_and_made_again(content, unbroken, tmp_path):
    folder = Path(shutil.copytree(unbroken, tmp_path / "crashed"))
    (folder / "run.json").write_text(json.dumps(info_of(folder) | {"status": "running"}))
    (folder / "tables" / "leaderboard.csv").write_text(content)
    assert resume(folder).info["tables"] == info_of(unbroken)["tables"]
    assert (folder / "set_aside/attempt1/leaderboard.csv").read_text() == content
    assert results_of(folder) == results_of(unbroken)


def test_resume_deletes_only_its_own_files(stopped):
    mine = [stopped / name for name in ("checkpoint/notes.txt", "checkpoint/backup.zip", ".thesis.docx.part")]
    for file in mine:
        file.write_text("mine")
    resume(stopped)
    assert [file.read_text() for file in mine] == ["mine"] * 3
    assert len(list((stopped / "checkpoint").iterdir())) == 2


def test_changed_line_ends_do_not_stop_a_resume(stopped, unbroken):
    for member in ("spec.yaml", "data.csv", "run.json", "models/matrix.json"):
        (stopped / member).write_bytes((stopped / member).read_bytes().replace(b"\n", b"\r\n"))
    assert results_of(resume(stopped).path) == results_of(unbroken)


def test_other_library_versions_are_named(stopped):
    info = info_of(stopped)
    info["versions"]["numpy"] = "1.0"
    (stopped / "run.json").write_text(json.dumps(info))
    resumed = command("resume", stopped)
    assert resumed.returncode == 0
    assert "(not 1.0)" in " ".join(resumed.stderr.split())
    assert any("numpy" in notice for notice in info_of(stopped)["notices"])


def test_checks_gate_a_resumed_run_and_a_complete_one_is_left_alone(tmp_path):
    spec = write_study(tmp_path, checks=["test_r2 >= 0.1", "test_rmse < 0.001"])
    folder = interrupt(spec, tmp_path / "runs", 3)
    times = []
    for _ in range(2):
        resumed = command("resume", folder, "--quiet")
        assert (resumed.returncode, resumed.stdout) == (3, f"{folder}\n")
        rmse = geoml.load(folder).info["headline"]["rmse"]
        assert resumed.stderr == f"Check failed: test_rmse < 0.001. It is {rmse:#.6g}.\n"
        times.append({path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]})
    assert times[0] == times[1]


def test_a_requeued_job_continues_its_own_runs_and_no_other(tmp_path, monkeypatch):
    spec, out = write_study(tmp_path, models=["cart"]), tmp_path / "runs"

    def run(job=7, task=1, restart=1, study=spec):
        for name, value in {"JOB_ID": job, "ARRAY_TASK_ID": task, "RESTART_COUNT": restart}.items():
            monkeypatch.setenv(f"SLURM_{name}", str(value))
        return geoml.run(study, out=out, report=False).path

    first = run(restart=0)
    second = interrupt(spec, out, 2)
    other_seed = write_study(tmp_path / "other", models=["cart"], seed=1)
    assert not {run(job=8), run(task=2), run(study=other_seed)} & {first, second}
    assert info_of(second)["status"] == "interrupted"
    # The script's two commands again, and then one more.
    assert (run(), run()) == (first, second)
    assert [info_of(each)["attempts"] for each in (first, second)] == [1, 2]
    assert run() not in (first, second)
    assert run(restart=2) == first
