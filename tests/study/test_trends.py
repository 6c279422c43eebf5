"""`dataset.trends`, on synthetic tables whose free fits go against it."""

import numpy as np
import pandas as pd
import pytest
from studies import lab_table, run_study, write_study

from geoml.design.sweep import sweep
from geoml.errors import UserError
from geoml.report.report_data import ReportData
from geoml.report.tables.trends import check
from geoml.study.prepare import prepare

TRENDS = {"cement": "rises", "water": "falls"}
BOUNDS = ["predicted", "lower", "upper", "design"]


def wavy_table(rows=150):
    """It waves along cement, is flat in water, and scatters most in the middle of water's range."""
    frame = lab_table(rows)
    scatter = 2 + 60 * np.exp(-(((frame["water"] - 28) / 4) ** 2))
    noise = scatter * np.random.default_rng(1).normal(size=rows)
    return frame.assign(ucs=300 + 12 * frame["cement"] + 40 * np.sin(frame["cement"]) + noise)


def worst_reversal(run, frame, name, sign, **options):
    values = np.linspace(*frame[name].quantile([0.05, 0.95]), 30)
    rows = frame.iloc[np.repeat(range(15), 30), :-1].assign(**{name: np.tile(values, 15)})
    answer = run.predict(rows, design=0.05, **options)
    return -np.diff(sign * answer[BOUNDS].to_numpy(float).reshape(15, 30, -1), axis=1).min()


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_every_model_and_its_bounds_obey(tmp_path, scale):
    frame = wavy_table()
    models = {
        "gp": {"params": {"iterations": 8}},
        "gbm": {"params": {"ntree": 30}, "transform": {"inputs": "log", "target": "sqrt"}},
        "binned": {"kind": "gbm", "params": {"ntree": 10, "splits": "histogram"}},
        "rf": {"params": {"ntree": 5}},
        "extra_trees": {"params": {"ntree": 5}},
        "cart": {"params": {"intervals": 20}},
        "ridge": {},
    }
    dataset = {"trends": TRENDS, "scale": scale}
    run = run_study(
        tmp_path, frame, dataset, models=models, ensemble="weighted", split={"test": 0, "folds": 2}
    )
    for label in [*models, "ensemble"]:
        assert worst_reversal(run, frame, "cement", 1, model=label) < 1e-9, label
        assert worst_reversal(run, frame, "water", -1, model=label) < 1e-9, label


def test_without_trends_that_table_reverses(tmp_path):
    frame = wavy_table()
    run = run_study(tmp_path, frame, models={"gp": {"params": {"iterations": 8}}})
    assert worst_reversal(run, frame, "cement", 1) > 1


def test_a_process_loses_little_to_a_true_trend(tmp_path):
    new = lab_table(200, seed=5)
    errors = []
    for trends in ({}, TRENDS):
        run = run_study(tmp_path, lab_table(100), {"trends": trends}, models={"gp": {}}, split={"folds": 2})
        errors.append(np.linalg.norm(run.predict(new.iloc[:, :-1])["predicted"] - new["ucs"]))
    assert errors[1] < 1.05 * errors[0]
    assert not [notice for notice in run.metadata.notices if "contradict" in notice]


def test_a_process_follows_effects_that_multiply(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(1, 5, (300, 4)), columns=["cement", "water", "age", "fines"])
    law = frame.eval("cement * age / water * (2 + sin(2 * fines))")
    frame["ucs"] = law + rng.normal(0, 0.1, len(frame))
    models = {"gp": {"params": {"warp_target": False}}}
    errors = []
    for trends in ({}, TRENDS | {"age": "rises"}):
        run = run_study(
            tmp_path, frame[:150], {"trends": trends}, models=models, split={"test": 0, "folds": 2}
        )
        errors.append(np.linalg.norm(run.predict(frame.iloc[150:, :-1])["predicted"] - law[150:]))
    assert errors[1] < 1.1 * errors[0]


@pytest.mark.filterwarnings("ignore:The ")
def test_students_bounds_obey_a_weak_trend(tmp_path):
    frame = pd.DataFrame({"cement": range(1, 9), "ucs": [50, 58, 44, 57, 45, 59, 46, 54]})
    run = run_study(
        tmp_path,
        frame,
        {"trends": {"cement": "rises"}},
        models={"curve": {"params": {"formula": "linear"}}},
        split={"test": 0},
    )
    for design_of in ("single", "mean"):
        answer = run.predict(frame[["cement"]], design=0.05, design_of=design_of)
        assert (np.diff(answer[BOUNDS], axis=0) > 0).all()


def test_ridge_drops_a_slope_of_the_wrong_sign_and_the_contradiction_is_told(tmp_path):
    frame = lab_table()
    models = {"ridge": {"params": {"alpha": 0}}}
    run = run_study(tmp_path, frame, {"trends": {"water": "rises"}}, models=models, split={"test": 0})
    design = pd.get_dummies(frame[["cement", "soil"]], dtype=float).to_numpy()
    expected = design @ np.linalg.lstsq(design, frame["ucs"])[0]
    np.testing.assert_allclose(run.predict(frame.iloc[:, :-1])["predicted"], expected, rtol=1e-6)
    assert [notice for notice in run.metadata.notices if "clearly falls with water" in notice]


def test_a_curve_against_a_trend_fails(tmp_path):
    models = {"curve": {"params": {"formula": "a + b*cement + c*water"}}}
    with pytest.raises(UserError, match=r"goes against dataset\.trends in water$"):
        run_study(tmp_path, None, {"trends": {"cement": "rises", "water": "rises"}}, models=models)


@pytest.mark.parametrize(
    ("trends", "signs"), [({"wc": "falls"}, [1, -1, 0, -1]), ({"cement": "rises"}, [1, 0, 0, -1])]
)
def test_signs_pass_through_derived_inputs(tmp_path, trends, signs):
    dataset = {"trends": trends, "derive": {"wc": "water / cement"}}
    study = prepare(write_study(tmp_path, None, dataset, models={"cart": {}}))
    assert [column.trend for column in study.table.schema.inputs] == signs


@pytest.mark.parametrize(
    ("dataset", "spec", "message"),
    [
        ({"trends": {"soil": "rises"}}, {}, "is a category"),
        ({"trends": {"cemnt": "rises"}}, {}, "Did you mean cement"),
        ({"trends": TRENDS, "features": ["cement"]}, {}, "water: it is not an input"),
        ({"trends": TRENDS, "derive": {"both": "cement + water"}}, {}, "both rise and fall with both"),
        ({"trends": TRENDS, "derive": {"off": "abs(water - 25)"}}, {}, "off does not move one way"),
        ({"trends": TRENDS}, {}, "mlp cannot obey"),
        ({"trends": TRENDS}, {"models": {"cart": {}, "rf": {}}, "ensemble": "stacking"}, "negative weight"),
    ],
)
def test_what_cannot_obey_is_refused(tmp_path, dataset, spec, message):
    with pytest.raises(UserError, match=message):
        prepare(write_study(tmp_path, None, dataset, **spec))


def test_the_report_gives_the_shares_of_a_parabola(tmp_path):
    x = np.linspace(0, 10, 41)
    frame = pd.DataFrame({"water": x, "ucs": 100 - (x - 7) ** 2})
    run = run_study(
        tmp_path, frame, models={"curve": {"params": {"formula": "quadratic"}}}, split={"test": 0}
    )
    (table,) = check(ReportData(run))
    assert table.frame[["rises", "falls", "level"]].to_numpy().tolist() == [[0.7, 0.3, 0]]


def test_a_tied_input_does_not_turn_a_chart_against_a_trend(tmp_path):
    frame = lab_table(120).drop(columns="soil")
    frame["water"] = (3 * frame["cement"] + 0.4 * frame["water"]).round(1)
    frame["ucs"] = 900 + 10 * frame["cement"] - 15 * frame["water"] + np.resize([-3, 1, 2], 120)
    slopes = []
    for trends in ({}, {"cement": "rises"}):
        run = run_study(tmp_path, frame, {"trends": trends}, models={"ridge": {}}, split={"test": 0})
        predicted = sweep(run, "cement").table()["predicted"]
        slopes.append(set(np.sign(np.diff(predicted))))
    assert slopes == [{-1}, {1}]
