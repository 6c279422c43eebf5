"""The table on the sets of tests in a table with blanks, and its equations."""

import numpy as np
import pandas as pd
import pytest

from geoml.formula import parse
from geoml.models.hand_equation import fit_hand_equation
from tests.studies import run_study


def test_each_set_has_its_error_its_best_addition_and_its_equation(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.lognormal(2, 0.5, (240, 3)).round(2), columns=["stress", "OCR", "idle"])
    frame["su"] = (0.25 * frame["stress"] * frame["OCR"] ** 0.8 * rng.lognormal(0, 0.05, 240)).round(3)
    frame.loc[100:, ["OCR", "idle"]] = np.nan
    dataset = {"missing": "model", "scale": "log", "group": []}
    run = run_study(tmp_path, frame, dataset, models={"ridge": {"transform": {"inputs": "log"}}})
    sparse, full = run.table("input_sets").to_dict("records")
    assert [(row["inputs"], row["rows"]) for row in (sparse, full)] == [
        ("stress", 140),
        ("stress; OCR; idle", 100),
    ]
    scored = run.table("predictions").query("part == 'test' and row >= 100")
    assert sparse["rmse"] == pytest.approx(np.sqrt(np.mean(np.log(scored.predicted / scored.measured) ** 2)))
    assert sparse["best_addition"] == "OCR" and sparse["narrowing"] > 0.5
    assert parse(full["expression"]).evaluate({"stress": 10.0, "OCR": 8.0}) == pytest.approx(
        2.5 * 8**0.8, rel=0.03
    )


def test_the_error_of_an_equation_is_that_of_refits_without_each_group():
    rng = np.random.default_rng(1)
    groups = np.repeat(np.arange(8), 5)
    x = rng.uniform(-5, 5, 40)
    y = 3 - 2 * x + rng.normal(0, 1, 8)[groups] + rng.normal(0, 0.3, 40)
    fitted = fit_hand_equation({"x (m)": x}, y, groups, log=False)
    errors = [
        y[groups == group]
        - np.polyval(np.polyfit(x[groups != group], y[groups != group], 1), x[groups == group])
        for group in range(8)
    ]
    assert fitted.rmse == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert parse(fitted.expression).evaluate({"x (m)": x}) == pytest.approx(
        np.polyval(np.polyfit(x, y, 1), x), abs=0.02
    )
    assert fit_hand_equation({"x": x}, y, groups % 3, log=False) is None


def test_a_complete_table_has_no_sets(tmp_path):
    assert run_study(tmp_path, models={"ridge": {}}).table("input_sets").empty
