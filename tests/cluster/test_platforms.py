"""What differs on Windows, and on file systems without locks."""

import errno
import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from threading import Timer

import filelock
import pytest
from packaging.version import Version
from studies import write_study

import geoml
from geoml import files
from geoml.engine.pool import Pool
from geoml.errors import UserError
from geoml.runs.lock import locked
from geoml.shell import quoted

only_windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows behaves so")


def test_a_path_with_a_greek_letter_is_printed_whatever_the_code_page(tmp_path):
    spec = write_study(tmp_path, models="ridge", name="σ")
    line = [sys.executable, "-m", "geoml", "run", spec, "--no-report", "--jobs", "1", "--out", tmp_path]
    done = subprocess.run(line, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    (folder,) = tmp_path.glob("*_σ")
    assert (done.returncode, done.stdout) == (0, f"{folder}\n".encode())
    assert folder.name.encode() in done.stderr
    assert not (folder / ".lock").exists()


@pytest.mark.parametrize(
    ("platform", "path", "word"),
    [
        ("linux", "my runs", "'my runs'"),
        ("win32", "my runs", '"my runs"'),
        ("win32", r"runs\a", r'"runs\a"'),
        ("win32", "lab.yaml", "lab.yaml"),
    ],
)
def test_a_path_is_quoted_for_the_platforms_shell(platform, path, word, monkeypatch):
    monkeypatch.setattr(sys, "platform", platform)
    assert quoted(Path(path)) == word


@pytest.mark.parametrize("method", ["replace", "rename"])
def test_a_run_outlasts_a_scanner_that_holds_each_file_for_a_moment(method, tmp_path, monkeypatch):
    move, scanned = getattr(Path, method), set()

    def held_at_first(path, target):
        if path not in scanned:
            scanned.add(path)
            raise PermissionError(errno.EACCES, "Access is denied")
        return move(path, target)

    monkeypatch.setattr(Path, method, held_at_first)
    run = geoml.run(write_study(tmp_path, models="ridge"), out=tmp_path / "runs", report=False)
    assert scanned
    assert run.status == "complete"


@only_windows
def test_a_file_that_is_open_is_waited_for_and_then_named(tmp_path, monkeypatch):
    file = tmp_path / "out.csv"
    with file.open("w") as held:
        with monkeypatch.context() as patch, pytest.raises(PermissionError, match="such as Excel"):
            patch.setattr(files, "_RETRY_PAUSES", ())
            files.write_whole(file, b"new")
        Timer(0.1, held.close).start()
        files.write_whole(file, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"new"]


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process there")
def test_ctrl_c_does_not_reach_a_worker_that_is_still_starting(monkeypatch, capfd):
    monkeypatch.setattr("geoml.engine.pool.can_fork", lambda: False)
    others = set(multiprocessing.active_children())
    with closing(Pool(divmod, 4, 1)) as pool:
        (worker,) = set(multiprocessing.active_children()) - others
        os.kill(worker.pid, signal.SIGINT)
        assert list(pool.map([9])) == [(2, 1)]
    assert "Traceback" not in capfd.readouterr().err


def fail_flock(monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(pytest.importorskip("fcntl", reason="Windows has no flock"), "flock", flock)


@pytest.mark.filterwarnings("error:flock")
def test_without_flock_the_lock_is_a_file(tmp_path, monkeypatch):
    fail_flock(monkeypatch, errno.ENOSYS)
    run = geoml.run(write_study(tmp_path, models="ridge"), out=tmp_path / "runs", report=False)
    assert run.status == "complete"
    if Version(filelock.__version__) < Version("4.7"):
        pytest.skip("an older filelock deletes the holder's file as it falls back")
    with locked(run.path), pytest.raises(UserError, match=r"\.lock behind: delete it"), locked(run.path):
        pass


def test_without_any_locks_the_run_says_what_to_do_and_leaves_nothing(tmp_path, monkeypatch):
    fail_flock(monkeypatch, errno.ENOLCK)
    with pytest.raises(UserError, match="another disk"):
        geoml.run(write_study(tmp_path, models="ridge"), out=tmp_path / "runs", report=False)
    assert not list((tmp_path / "runs").iterdir())
