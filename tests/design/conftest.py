import io
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from concretes import concrete_table, random_concretes
from studies import run_study

from geoml.cli.app import main


class Outcome(NamedTuple):
    status: int
    out: str
    said: str

    @property
    def table(self):
        assert self.status == 0, self.said
        return pd.read_csv(io.StringIO(self.out))


@pytest.fixture
def geoml_command(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["geoml", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, said = capsys.readouterr()
        return Outcome(stop.value.code, out, " ".join(said.split()))

    return call


@pytest.fixture(scope="session")
def mixes(tmp_path_factory):
    """Shares that sum to 100 but for their rounding, three ages and two soils."""
    rng, rows = np.random.default_rng(0), 150
    cement, lime = rng.uniform(2, 14, rows), rng.uniform(0, 8, rows)
    frame = pd.DataFrame({"cement": cement, "lime": lime, "earth": 100 - cement - lime}).round(1)
    frame["age (d)"], frame["soil"] = rng.choice([7, 28, 90], rows), rng.choice(["clay", "sand"], rows)
    mean = 200 + 50 * cement + 20 * lime + 2 * frame["age (d)"] + 80 * (frame["soil"] == "sand")
    frame["ucs"] = (mean + rng.normal(0, 20, rows)).round()
    return run_study(tmp_path_factory.mktemp("mixes"), frame, models={"ridge": {}})


@pytest.fixture(scope="session")
def grouts(tmp_path_factory):
    """The model sees the water-cement ratio, and not the water."""
    rng, rows = np.random.default_rng(0), 120
    frame = pd.DataFrame({"cement": rng.integers(250, 500, rows), "water": rng.integers(150, 220, rows)})
    frame["fc"] = (90 - 80 * frame["water"] / frame["cement"] + rng.normal(0, 2, rows)).round(1)
    dataset = {"derive": {"wc": "water / cement"}, "features": ["cement", "wc"], "synthetic": True}
    return run_study(tmp_path_factory.mktemp("grouts"), frame, dataset, models={"ridge": {}})


@pytest.fixture(scope="session")
def concretes(tmp_path_factory):
    """Three targets, of which only the strength has an age. `concrete_table` has their laws."""
    frame = concrete_table(random_concretes(50))
    dataset = {"target": ["fc", "slump", "gwp"], "synthetic": True}
    models = {"gp": {"params": {"rough": False}}}
    return run_study(tmp_path_factory.mktemp("concretes"), frame, dataset, models=models, split={"test": 0})
