"""The table on the sets of tests in a table with blanks, and its equations."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from models.learners import sample_of

from geoml.formula import parse
from geoml.models.equations.by_hand import fit_hand_equation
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
    sample = replace(sample_of(x[:, None], y), names=("x (m)",), blocks=groups, grouped=True)
    fitted = fit_hand_equation(sample)
    errors = [
        y[groups == group]
        - np.polyval(np.polyfit(x[groups != group], y[groups != group], 1), x[groups == group])
        for group in range(8)
    ]
    assert fitted.rmse == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert parse(fitted.expression).evaluate({"x (m)": x}) == pytest.approx(
        np.polyval(np.polyfit(x, y, 1), x), abs=0.1
    )
    assert fit_hand_equation(replace(sample, blocks=groups % 3)) is None


def test_the_equation_of_a_set_obeys_the_trends(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(1, 9, (60, 3)).round(2), columns=["stress", "water", "idle"])
    frame["su"] = 5 * frame["stress"] + frame["water"] + rng.normal(0, 1, 60)
    frame.loc[30:, "idle"] = np.nan
    dataset = {"missing": "model", "group": [], "trends": {"water": "falls"}}
    for expression in run_study(tmp_path, frame, dataset, models=["ridge"]).table("input_sets")["expression"]:
        assert "stress" in expression and "water" not in expression


def test_a_complete_table_has_no_sets(tmp_path):
    assert run_study(tmp_path, models={"ridge": {}}).table("input_sets").empty
