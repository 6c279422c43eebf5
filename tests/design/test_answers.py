"""Questions that an engineer would answer differently from a bare optimizer. Every table is synthetic."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import lab_table, run_study

from geoml.data.roles.mix_results import cannot_be_chosen
from geoml.design.sweep import sweep

ANSWERS = Path(__file__).parents[1] / "data" / "answers"
ADDITIONS = ["slag", "ash", "limestone"]
RIDGE = {"ridge": {}}


@pytest.fixture(scope="module")
def one_addition(tmp_path_factory):
    return run_study(tmp_path_factory.mktemp("one"), pd.read_csv(ANSWERS / "one-addition.csv"), models=RIDGE)


@pytest.fixture(scope="module")
def piles(tmp_path_factory):
    """Capacity rises by 100 a metre, but at a fixed stress it would fall."""
    rng = np.random.default_rng(0)
    length = rng.uniform(3, 45, 80).round(1)
    frame = pd.DataFrame({"length": length, "stress": (length * rng.uniform(9, 11, 80)).round()})
    frame["area"] = rng.uniform(0.05, 0.4, 80).round(3)
    frame["capacity"] = frame.eval("20*stress - 100*length + 5000*area") + rng.normal(0, 40, 80)
    models = RIDGE | {"line": {"kind": "curve", "params": {"formula": "a + b*length"}}}
    return run_study(tmp_path_factory.mktemp("piles"), frame, {"group": []}, models=models)


def test_a_blend_that_was_never_tested_is_outside(one_addition):
    blend = pd.DataFrame({"cement": [76], "slag": [12], "ash": [12], "limestone": [0], "wb": [0.45]})
    assert one_addition.predict(blend)["outside_reason"][0] == "no training row has slag and ash together"


@pytest.mark.parametrize("fixes", [[], ["cement=80"], ["ash=10"]])
def test_solve_uses_one_addition_at_a_time(one_addition, fixes):
    options = one_addition.solve(at_least=42, fix=fixes, minimize="cement + 0.3*slag")
    assert len(options)
    assert ((options[ADDITIONS] > 0).sum(axis=1) == 1).all()
    np.testing.assert_allclose(options[["cement", *ADDITIONS]].sum(axis=1), 100)


def test_a_chart_of_one_addition_spans_its_doses_without_the_others(one_addition):
    table = sweep(one_addition, "slag").table()
    assert np.ptp(table["slag"]) > 20
    assert not table[["ash", "limestone"]].to_numpy().any()


def test_on_a_chart_the_addition_that_goes_with_the_axis_makes_up_the_sum(tmp_path):
    ash = np.append(np.linspace(0, 30, 31), np.zeros(10))
    slag = np.append(np.zeros(31), np.full(10, 100))
    frame = pd.DataFrame({"sand": 100 - ash - slag, "ash": ash, "slag": slag})
    frame["age"] = np.resize([7, 28], 41)
    frame["y"] = frame.eval("ash + age") + np.random.default_rng(0).normal(0, 1, 41)
    table = sweep(run_study(tmp_path, frame, {"group": []}, models=RIDGE), "sand").table()
    assert np.ptp(table["ash"]) > 20


def test_solve_keeps_to_the_tested_soils(tmp_path):
    rng = np.random.default_rng(0)
    soils = rng.uniform([30, 15, 40], [70, 30, 100], (4, 3)).round(1)
    frame = pd.DataFrame(soils.repeat(25, axis=0), columns=["LL", "PL", "fines"])
    frame["cement"] = rng.uniform(2, 12, 100).round(1)
    frame["ucs"] = frame.eval("500 + 50*cement - 3*LL + fines") + rng.normal(0, 10, 100)
    run = run_study(tmp_path, frame, {"group": []}, models=RIDGE)
    with pytest.warns(UserWarning, match="among the 4 that were tested"):
        options = run.solve(at_least=700, confidence=0.9, minimize="cement")
    assert len(options)
    assert set(map(tuple, options[["LL", "PL", "fines"]].to_numpy())) <= set(map(tuple, soils))


def test_on_a_chart_the_stress_moves_with_the_length(piles):
    chart = sweep(piles, "length", model="ridge")
    table = chart.table()
    assert (chart.moving, list(chart.held)) == ([1], [2])
    assert np.ptp(table["length"]) > 35
    assert (table["stress"] / table["length"]).between(9, 11).all()
    assert (table["predicted"].diff()[1:] > 0).all()
    assert np.polyfit(table["length"], table["predicted"], 1)[0] == pytest.approx(100, rel=0.1)


def test_a_fixed_input_takes_its_ties_along(piles):
    chart = sweep(piles, "area", fixes=["length=40"], model="ridge")
    assert chart.held[1] == pytest.approx(400, rel=0.1)


def test_a_model_is_judged_only_on_the_inputs_that_it_uses(piles):
    rows = pd.DataFrame({"length": [20, 20, 90], "stress": [200, 5000, 200], "area": [0.2, 9, 0.2]})
    assert piles.predict(rows, model="ridge")["outside_domain"].tolist() == [False, True, True]
    line = piles.predict(rows, model="line")
    assert line["outside_domain"].tolist() == [False, False, True]
    assert line["lower"][0] == pytest.approx(line["lower"][1])


def test_each_answer_says_when_its_model_is_no_better_than_the_mean(tmp_path, mixes, geoml_command):
    frame = pd.read_csv(ANSWERS / "noise.csv").drop(columns="soaked")
    noise = run_study(tmp_path, frame, models=RIDGE)
    assert "no better than the mean" in geoml_command("solve", noise, "--at-least", 300).said
    frame.to_csv(tmp_path / "new.csv", index=False)
    assert "no better than the mean" in geoml_command("predict", noise, tmp_path / "new.csv").said
    axis = frame.select_dtypes("number").columns[0]
    chart = geoml_command("chart", noise, "--x", axis, "--output", tmp_path / "chart.png")
    assert "no better than the mean" in chart.said
    assert "no better than the mean" not in geoml_command("solve", mixes, "--at-least", 700).said


@pytest.mark.parametrize("option", ["--at-least", "--at-most"])
def test_a_repeated_requirement_is_refused(mixes, geoml_command, option):
    outcome = geoml_command("solve", mixes, option, 600, option, 700)
    assert (outcome.status, outcome.out) == (2, "")
    assert f"{option} is given 2 times" in outcome.said


def with_slump():
    frame = lab_table()
    frame.insert(0, "Slump (mm)", (5 * frame["water"] + np.random.default_rng(1).normal(0, 20, 60)).round())
    return frame


def test_a_slump_is_no_input_unless_asked_for(tmp_path):
    options = run_study(tmp_path, with_slump(), models=RIDGE).solve(at_least=300, minimize="cement")
    assert list(options.columns[:4]) == ["cement", "water", "soil", "predicted"]


def mixes_of_one_volume(tmp_path, overfull=0):
    """Four doses that add up to within 30 of 0, but for `overfull` rows at 120. The result is their sum."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(-100, 100, (150, 3)), columns=["a", "b", "c"]).round()
    volume = rng.uniform(-30, 30, 150).round()
    volume[:overfull] = 120
    frame["d"] = volume - frame.sum(axis=1)
    frame["y"] = volume + rng.normal(0, 1, 150)
    return frame, run_study(tmp_path, frame, models=RIDGE, split={"test": 0})


def test_solve_keeps_the_volume_of_a_mix_as_tested(tmp_path):
    frame, run = mixes_of_one_volume(tmp_path)
    volume = frame[list("abcd")].sum(axis=1)
    with pytest.warns(UserWarning, match="best result ever measured"):
        best = run.solve(at_least=0, confidence=0.9, options=1)
    # The band's direction is estimated, so it is not quite the sum's.
    assert volume.max() / 2 < best[list("abcd")].sum(axis=1)[0] < 1.5 * volume.max()


def test_a_few_overfull_rows_do_not_widen_the_volume(tmp_path):
    best = mixes_of_one_volume(tmp_path, overfull=3)[1].solve(at_least=0, confidence=0.9, options=1)
    assert 15 < best[list("abcd")].sum(axis=1)[0] < 45


@pytest.mark.filterwarnings("ignore:Some predictions pass the best result")
def test_an_overfull_mix_that_was_tested_can_still_be_asked_for(tmp_path):
    frame, run = mixes_of_one_volume(tmp_path, overfull=3)
    mix = frame.loc[0, list("abcd")].to_dict()
    answer = run.solve(at_least=0, confidence=0.9, fix=[f"{name}={dose}" for name, dose in mix.items()])
    assert answer.loc[0, list("abcd")].to_dict() == mix
    answer = run.solve(at_least=0, confidence=0.9, where="a + b + c + d >= 110", options=1)
    assert answer.loc[0, list("abcd")].sum() >= 110


@pytest.mark.parametrize("words", [[], ["--fix", "slump=100..150"]])
def test_a_slump_is_not_set_like_an_ingredient(tmp_path, geoml_command, words):
    frame = with_slump()
    run = run_study(tmp_path, frame, {"features": list(frame.columns[:-1])}, models=RIDGE)
    outcome = geoml_command("solve", run, "--at-least", 300, *words)
    assert (outcome.status, outcome.out) == (2, "")
    assert "cannot set Slump (mm)" in outcome.said


def test_results_of_a_mix_are_told_from_ingredients():
    results = ["Slump (in)", "slump_flow", "GWP", "Flow (mm)", "InitialSet", "Setting time", "CO₂ emissions"]
    ingredients = ["Slump retainer", "Flow rate", "CO2 curing time", "Time", "Set retarder", "Carbon fibre"]
    assert [name for name in results + ingredients if cannot_be_chosen(name)] == results


def test_a_strength_is_no_input_for_a_slump_but_that_of_the_cement_is(tmp_path):
    names = ["water", "Cement strength (MPa)", "Strength1 (psi)", "fc28", "Slump (in)"]
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (30, 5)).round(2), columns=names)
    run = run_study(tmp_path, frame, {"target": "Slump (in)"}, models={"ridge": {}}, split={"test": 0})
    assert [column.name for column in run.models.schema.inputs] == names[:2]


def test_a_chart_spreads_its_points_over_the_decades_of_an_input(tmp_path):
    size = np.geomspace(0.001, 0.5, 60)
    run = run_study(tmp_path, pd.DataFrame({"D10": size, "y": 20 + np.log(size)}), split={"test": 0})
    along = sweep(run, "D10").along
    np.testing.assert_allclose(along, np.geomspace(0.001, 0.5, len(along)), rtol=1e-3)


@pytest.mark.filterwarnings("ignore:The design value bounds the mean")
@pytest.mark.parametrize("design_of", ["single", "mean"])
def test_a_design_value_of_zero_is_explained(tmp_path, design_of):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(0, 10, 100)})
    frame["y"] = (10 * frame["x"] + rng.normal(0, 15, 100)).abs()
    run = run_study(tmp_path, frame, models=RIDGE, split={"test": 0})
    asked = {"design": 0.05, "design_of": design_of}
    assert run.predict(pd.DataFrame({"x": [9]}), **asked)["design"][0] > 40
    with pytest.warns(UserWarning, match="A design value of 0 means"):
        assert run.predict(pd.DataFrame({"x": [0.05]}), **asked)["design"][0] == 0


@pytest.mark.parametrize(("groups", "is_told"), [(10, True), (40, False)])
def test_a_score_on_two_groups_is_said_to_be_unsure(tmp_path, groups, is_told):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(0, 10, 120), "study": [f"S{row % groups}" for row in range(120)]})
    frame["y"] = 10 * frame["x"] + rng.normal(50, 10, 120)
    run = run_study(tmp_path, frame, {"group": "study"}, models=RIDGE, split={"test": 0.2})
    assert any("may be luck" in notice for notice in run.metadata.notices) == is_told
