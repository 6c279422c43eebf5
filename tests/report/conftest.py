"""Small synthetic studies with their reports, each made once."""

import shutil

import numpy as np
import pandas as pd
import pytest
from reports import AWKWARD, AWKWARD_TARGET, reported
from studies import lab_table

TWO_TREES = {"cart": {"grid": {"max_depth": [2, 4]}}, "rf": {"grid": {"ntree": [5, 10]}}}


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def trees(tmp_path_factory):
    frame = lab_table(70)
    frame.insert(0, "Specimen", [f"BH{number}" for number in range(70)])
    dataset = {"by": "soil", "units": {"ucs": "kPa"}, "synthetic": True, "exclude": {"BH3": "cracked"}}
    ensemble = {"optimizer": {"name": "js", "population": 10, "iterations": 30}}
    return reported(tmp_path_factory.mktemp("trees"), frame, dataset, models=TWO_TREES, ensemble=ensemble)


@pytest.fixture(scope="session")
def curves(tmp_path_factory):
    rng = np.random.default_rng(1)
    rmr = rng.uniform(20, 70, 40).round(1)
    frame = pd.DataFrame({"RMR": rmr, "GSI": (2 * rmr**0.85 + rng.normal(0, 3, 40)).round(1)})
    fitted = {"kind": "curve", "grid": {"formula": ["linear", "power"]}}
    models = {
        name: fitted | {"optimizer": {"name": name, "population": 10, "iterations": 40, "repeats": 6}}
        for name in ("pso", "gwo")
    }
    # A falling line, for the half of the Taylor diagram that is seldom needed.
    models["Published"] = {"kind": "curve", "params": {"formula": "90 - RMR", "citation": "Nobody 2001"}}
    return reported(tmp_path_factory.mktemp("curves"), frame, models=models, split={"test": 0, "folds": 0})


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """Names that mean something to HTML, a spreadsheet, matplotlib, LaTeX or a file system."""
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.uniform(1, 10, (45, 4)).round(2), columns=AWKWARD)
    frame.insert(0, "Specimen", [f"=S&{number}" for number in range(45)])
    frame["_土 type"] = rng.choice(["_clay", "<b>sand", "@silt"], 45)
    frame.loc[1, "Specimen"] = "<r>&</r>"
    noise = rng.normal(0, 1, 45) + 9 * (frame["_土 type"] == "<b>sand")
    frame[AWKWARD_TARGET] = (frame[AWKWARD] @ [1, 2, 3, 4] + noise).round(2)
    models = {
        "../../tree": {"kind": "cart", "params": {"max_depth": 3}},
        "=law $x$": {"kind": "equation"},
        "007": {"kind": "curve", "params": {"formula": "a - b*`σ′v`^2 + c*ratio"}},
    }
    dataset = {"by": "_土 type", "derive": {"ratio": "`σ′v` / `=SUM(A1:A9)`"}}
    return reported(tmp_path_factory.mktemp("awkward"), frame, dataset, models=models, split={"outer": 2})
