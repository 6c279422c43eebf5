"""Processes for the tests, and waiting on conditions."""

import json
import subprocess
import sys
import time
from pathlib import Path

from studies import lab_table, write_study

MODELS = {
    "cart": {"grid": {"max_depth": [2, 4]}},
    "mlp": {"params": {"hidden": [3], "epochs": 10}},
    "rf": {"grid": {"ntree": [5, 10]}},
    "line": {"kind": "curve", "params": {"formula": "a * cement + b"}},
    "tuned": {
        "kind": "cart",
        "tune": {"max_depth": [1, 9]},
        "optimizer": {"name": "de", "population": 4, "iterations": 2},
    },
}


def write_wide_study(folder, **spec):
    """Grids, tuning and outer folds, on a table with a row left out: data.csv numbers its rows otherwise."""
    frame = lab_table()
    frame.loc[3, "ucs"] = None
    settings = {"models": MODELS, "split": {"outer": 2, "folds": 3}, "ensemble": "weighted"}
    return write_study(folder, frame, **settings | spec)


def until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def info_of(folder):
    return json.loads((folder / "run.json").read_bytes())


def results_of(folder):
    files = [*(folder / "tables").iterdir(), *(folder / "models").iterdir()]
    return {file.name: file.read_bytes() for file in files}


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Job:
    """geoml or dask behind gate.py, in a process group of its own."""

    def __init__(self, gate, at, *words, **options):
        self._gate = gate
        gate.mkdir()
        line = [sys.executable, Path(__file__).with_name("gate.py"), gate, at, *words]
        with (gate / "out").open("w") as out, (gate / "err").open("w") as err:
            self.process = subprocess.Popen(
                list(map(str, line)), stdout=out, stderr=err, start_new_session=True, **options
            )

    @property
    def stdout(self):
        return (self._gate / "out").read_text()

    @property
    def stderr(self):
        return (self._gate / "err").read_text()

    def held(self, count=1):
        """The ids of its processes, once that many are at the gate."""

        def enough():
            assert self.process.poll() is None, self.stderr
            ids = [int(file.name) for file in self._gate.glob("[0-9]*")]
            return ids if len(ids) >= count else None

        return until(enough)

    def release(self):
        (self._gate / "open").touch()

    def status(self):
        return self.process.wait(120)
