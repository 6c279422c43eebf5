from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import run_study

from geoml.report.figures.curves import bands
from geoml.report.report_data import ReportData

FIVE_SITES = Path(__file__).parents[1] / "data" / "answers" / "five-sites.csv"


@pytest.fixture
def report(tmp_path):
    models = {"curve": {"grid": {"formula": ["a*x", "power"], "loss": ["squared", "log"]}}}
    table = pd.read_csv(FIVE_SITES).query("y > 0")
    return ReportData(run_study(tmp_path, table, {"group": ["site"]}, models=models, split={"test": 0}))


def test_the_band_of_a_proportion_is_the_tables_interval_of_its_slope(report):
    slope = report.records("coefficients")[0]
    confidence, _ = bands(report, report.records("equations")[0], report.inputs[0], np.array([1.0, 3.0]))
    assert confidence == pytest.approx(np.outer([slope["lower"], slope["upper"]], [1, 3]))


def test_a_folder_without_the_covariance_gets_the_same_bands(report):
    def every_band():
        rows = report.records("equations")
        return np.array([bands(report, row, report.inputs[0], np.array([1.0, 3.0])) for row in rows])

    assert len(report.models.curves["curve"]) == 4
    saved = every_band()
    report.models = replace(report.models, curves={})
    assert every_band() == pytest.approx(saved)
