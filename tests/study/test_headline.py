"""The default split, the one headline, and the choice between an ensemble and its members."""

import numpy as np
import pandas as pd
import pytest
from reports import Page
from sklearn.metrics import root_mean_squared_error
from studies import QUICK_MODELS, lab_table, run_study, table_bytes

import geoml
from geoml.cli.summary_view import error_clauses
from geoml.report.build import draw_report
from geoml.report.compare import compare_runs
from geoml.study.fitting import planning
from geoml.study.selection.model_selection import is_far_worse
from geoml.wording import rounded

PLANE = {"kind": "curve", "params": {"formula": "a*cement + b*water + c"}}
BLENDED = {"models": QUICK_MODELS, "ensemble": "weighted", "split": None}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_study(tmp_path_factory.mktemp("default"), **BLENDED)


def rows_of(run, model, part="test"):
    return run.table("predictions").query("model == @model and part == @part").set_index("row")


def test_every_row_is_scored_and_the_model_is_fitted_on_all(tmp_path):
    run = run_study(tmp_path, models={"plane": PLANE}, split=None)
    frame = lab_table()
    X = np.column_stack([frame[["cement", "water"]], np.ones(60)])
    y = frame["ucs"].to_numpy()
    scored = rows_of(run, "plane")
    assert (run.headline.part, run.headline.rows) == ("test", 60)
    for fold in range(5):
        held = (scored["fold"] == fold).to_numpy(bool)
        expected = X[held] @ np.linalg.lstsq(X[~held], y[~held])[0]
        assert scored["predicted"][held].to_numpy() == pytest.approx(expected)
    assert run.predict(frame)["predicted"].to_numpy() == pytest.approx(X @ np.linalg.lstsq(X, y)[0])


def test_the_outer_folds_share_their_fits_in_one_batch(run):
    timings = pd.read_csv(run.path / "timings.csv")
    # All rows, 5 sets without one fold, and 10 without two. A network has no fit on all rows.
    assert timings.groupby("model")["fits"].sum().to_dict() == {"cart": 2 * 16, "rf": 2 * 16, "mlp": 15}
    assert timings["batch"].nunique() == 1


def test_a_folds_results_have_no_say_in_its_own_test_predictions(run, tmp_path):
    predictions = run.table("predictions").query("part == 'test' and fold == 2")
    frame = lab_table()
    frame.loc[predictions["row"].unique(), "ucs"] += 100
    moved = run_study(tmp_path, frame, **BLENDED).table("predictions").loc[predictions.index]
    columns = ["predicted", "lower", "upper"]
    assert moved[columns].to_numpy() == pytest.approx(predictions[columns].to_numpy(), rel=1e-6)


def test_the_saved_spec_and_refitted_winners_give_the_same_run(run, tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "_KEEP_BYTES", 0)
    again = geoml.run(run.path / "spec.yaml", out=tmp_path, jobs=1, report=False)
    assert table_bytes(again) == table_bytes(run)


def test_the_headline_pays_for_choosing_among_many_entries(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 21)).round(3)).add_prefix("x")
    lines = {f"on x{i}": {"kind": "curve", "params": {"x": f"x{i}", "formula": "linear"}} for i in range(20)}
    run = run_study(tmp_path, frame, models=lines, split=None)
    selected = run.table("leaderboard").query("selected").iloc[0]
    assert run.headline.other_choices
    assert run.headline.rmse == selected["test_rmse"] > selected["cv_rmse"]
    assert run.headline.r2 < 0


def test_repeats_give_one_headline_everywhere(tmp_path):
    run = run_study(tmp_path, models="knn", split={"outer": 3, "repeats": 3}, checks="test_rmse < 1000")
    shuffles = run.table("repeats")["test_rmse"]
    headline = run.headline
    first = rows_of(run, "knn")
    assert shuffles[0] == pytest.approx(root_mean_squared_error(first["measured"], first["predicted"]))
    assert headline.rmse == pytest.approx(shuffles.mean()) != shuffles[0]
    assert headline.rmse_low < headline.rmse < headline.rmse_high
    assert run.metadata.checks[0].value == run.table("leaderboard")["test_rmse"][0] == headline.rmse
    assert compare_runs([run]).table["rmse"][0] == headline.rmse
    value, low, high = (rounded(each, 3) for each in (headline.rmse, headline.rmse_low, headline.rmse_high))
    assert f"RMSE {value} ({low} to {high})" in ", ".join(error_clauses(run))
    draw_report(run)
    assert f"is {value} (95 % interval {low} to {high})" in Page(run).text


@pytest.mark.parametrize(("test_noise", "both"), [(0.2, True), (1, False), (5, True)])
def test_a_test_part_that_disagrees_with_cv_is_given_beside_it(tmp_path, test_noise, both):
    frame = lab_table(120)[["cement", "water"]].assign(part=["test"] * 30 + ["train"] * 90)
    noise = np.random.default_rng(1).normal(0, 10, 120) * np.where(frame["part"] == "test", test_noise, 1)
    frame["ucs"] = 40 * frame["cement"] - 3 * frame["water"] + 300 + noise
    run = run_study(tmp_path, frame, models={"plane": PLANE}, split={"column": "part"})
    assert (
        f"cv RMSE {rounded(run.table('leaderboard')['cv_rmse'][0], 3)} (" in ", ".join(error_clauses(run))
    ) == both


@pytest.mark.parametrize("split", [None, {"test": 0}, {"test": 0.3}])
def test_memorised_noise_has_no_importance(tmp_path, split):
    x, noise, scatter = np.random.default_rng(0).normal(size=(3, 300))
    frame = pd.DataFrame({"x": x, "noise": noise, "y": x + scatter}).round(3)
    run = run_study(tmp_path, frame, models=["cart", "extra_trees"], ensemble="weighted", split=split)
    table = run.table("sensitivity").set_index("feature")
    assert "train" not in set(table["part"])
    assert abs(table["permutation_importance"]["noise"]) < 0.15 < table["permutation_importance"]["x"]


def test_an_input_that_is_constant_within_groups_has_importance(tmp_path):
    frame = lab_table()[["cement"]].assign(water=np.arange(20.0, 26).repeat(10))
    frame["ucs"] = frame["cement"] + 50 * frame["water"] + np.random.default_rng(0).normal(size=60)
    run = run_study(tmp_path, frame, {"group": "water"}, models={"plane": PLANE}, split=None)
    assert run.table("sensitivity").set_index("feature")["permutation_importance"].idxmax() == "water"


def test_without_held_out_rows_there_is_no_importance(tmp_path):
    run = run_study(tmp_path, models="cart", split={"test": 0, "folds": 0})
    assert run.table("sensitivity")["permutation_importance"].isna().all()
    draw_report(run)
    text = Page(run).text
    assert "there is no permutation importance" in text and "is the rise in" not in text


@pytest.mark.parametrize(
    ("other", "always", "selected"),
    [("cart", False, "ridge"), ("cart", True, "ensemble"), ("ridge", False, "ensemble")],
)
def test_an_ensemble_gives_way_only_to_a_clearly_better_member(tmp_path, other, always, selected):
    models = {"ridge": {}, "other": {"kind": other}}
    run = run_study(tmp_path, models=models, ensemble={"method": "mean", "always": always})
    assert run.headline.model == run.models.selected == selected
    assert not any("within noise" in notice for notice in run.metadata.notices)


def test_a_lead_that_rests_on_one_group_is_not_clear():
    groups = np.repeat([3, 5, 8, 9], 10)
    member = np.ones(40)
    assert is_far_worse(1.3 * member, member, groups)
    assert not is_far_worse(1.2 * member, member, groups)
    assert not is_far_worse(np.where(groups == 5, 10, 1.2), member, groups)


def test_auto_does_not_blur_an_exact_law(tmp_path):
    frame = lab_table(30)[["cement", "water"]]
    scatter = np.random.default_rng(0).normal(0, 1e-3, 30)
    frame["ucs"] = 300 + 40 * frame["cement"] - 3 * frame["water"] + scatter
    run = run_study(tmp_path, frame, models="auto", split={"test": 0, "folds": 3})
    errors = run.table("leaderboard").set_index("model")["cv_rmse"]
    assert not run.spec.ensemble.always
    assert errors[run.headline.model] <= 1.25 * errors.min()
