import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score, root_mean_squared_error
from studies import QUICK_MODELS, lab_table, run_study, table_bytes

import geoml
from geoml.errors import UserError
from geoml.models import KINDS, kind_named
from geoml.study.fitting import planning
from geoml.study.selection.ensemble import ridge_stack

EVERYTHING = {
    "models": QUICK_MODELS | {"tuned": {"kind": "cart", "tune": {"max_depth": [1, 6], "min_leaf": [1, 5]}}},
    "ensemble": "weighted",
    "optimizer": {"name": "js", "population": 20, "iterations": 200, "fallback": False},
    "split": {"test": 0.2, "validation": 0.1},
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_study(tmp_path_factory.mktemp("study"), **EVERYTHING)


def wide(run, part):
    predictions = run.table("predictions").query("part == @part")
    columns = predictions.pivot(index="row", columns="model", values="predicted")
    return columns, predictions.drop_duplicates("row").set_index("row")


def test_the_leaderboard_follows_from_the_predictions(run):
    board = run.table("leaderboard").set_index("model")
    for (model, part), rows in run.table("predictions").groupby(["model", "part"]):
        assert rows["measured"].tolist() == run.data()["ucs"][rows["row"]].tolist()
        assert board.loc[model, f"{part}_r2"] == pytest.approx(r2_score(rows["measured"], rows["predicted"]))
    assert board.index[board["selected"]].tolist() == ["ensemble"]
    assert (board["test_rmse_low"] < board["test_rmse"]).all()


def test_each_winner_has_the_best_frm_and_its_own_scores(run):
    candidates, board = run.table("candidates"), run.table("leaderboard").set_index("model")
    assert candidates["frm"].tolist() == candidates.filter(like="_rate").sum(axis=1).tolist()
    assert not candidates.filter(regex="^(train|test)_.*_rate").columns.size
    for model, entry in candidates.groupby("model"):
        (winner,) = entry[entry["selected"]].itertuples()
        assert (winner.frm, winner.test_rmse) == (entry["frm"].max(), board.loc[model, "test_rmse"])


def test_what_was_scored_is_what_is_saved(run):
    scored, _ = wide(run, "test")
    for model in scored:
        saved = geoml.load(run).predict(run.data().iloc[scored.index], model=model)["predicted"]
        assert saved.tolist() == pytest.approx(scored[model].tolist(), rel=1e-12)


def best_weights(members, y):
    count = members.shape[1]
    return minimize(
        lambda w: np.mean((members @ w - y) ** 2) / y.var(),
        np.full(count, 1 / count),
        bounds=[(0, 1)] * count,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-14,
    ).x


def test_weights_are_optimal_and_never_score_the_fold_they_saw(run):
    columns, facts = wide(run, "cv")
    weights = run.table("weights").set_index("model")["weight"]
    members, y = columns[weights.index].to_numpy(), facts["measured"].to_numpy()
    assert weights.to_numpy() == pytest.approx(best_weights(members, y), abs=2e-3)
    held = (facts["fold"] == 0).to_numpy()
    expected = members[held] @ best_weights(members[~held], y[~held])
    assert columns["ensemble"][held].to_numpy() == pytest.approx(expected, rel=2e-3)


def test_summary_agrees_with_pandas(run):
    summary = run.table("summary").set_index(["column", "part"])
    test = run.data()["water"][run.table("rows")["part"] == "test"]
    expected = [test.count(), test.min(), test.max(), test.mean(), test.std()]
    assert summary.loc["water", "test"][["count", "min", "max", "mean", "sd"]].tolist() == pytest.approx(
        expected
    )
    assert run.table("sensitivity").set_index("feature")["permutation_importance"].idxmax() == "cement"


def test_test_targets_decide_nothing(run, tmp_path):
    frame = lab_table()
    test = run.table("rows").query("part == 'test'")["row"]
    frame.loc[test, "ucs"] = np.random.default_rng(0).normal(0, 1e4, len(test)).round(1)
    scrambled = run_study(tmp_path, frame, **EVERYTHING)
    before, after = (each.table("predictions").drop(columns="measured") for each in (run, scrambled))
    pd.testing.assert_frame_equal(before, after, check_exact=True)
    assert (run.path / "models/models.npz").read_bytes() == (
        scrambled.path / "models/models.npz"
    ).read_bytes()


def test_two_workers_write_the_same_tables(run, tmp_path):
    assert table_bytes(run_study(tmp_path, jobs=2, **EVERYTHING)) == table_bytes(run)


def test_the_saved_spec_reproduces_the_run(run, tmp_path):
    again = geoml.run(run.path / "spec.yaml", out=tmp_path, jobs=1, report=False)
    assert table_bytes(again) == table_bytes(run)
    assert again.spec == run.spec


def test_winners_that_are_fitted_again_are_the_same(run, tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "_KEEP_BYTES", 0)
    again = run_study(tmp_path, **EVERYTHING)
    assert table_bytes(again) == table_bytes(run)
    assert again.info["checksums"] == run.info["checksums"]


def test_the_seed_changes_the_split(run, tmp_path):
    other = run_study(tmp_path, seed=1, models="cart", split=EVERYTHING["split"])
    assert other.table("rows")["part"].tolist() != run.table("rows")["part"].tolist()


def test_noise_is_not_learned(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 201)).round(3)).add_prefix("x")
    run = run_study(tmp_path, frame, split={"outer": 3}, ensemble="weighted")
    assert run.info["headline"]["r2"] < 0.05
    assert any("predicting the mean" in notice for notice in run.info["notices"])


def test_the_papers_procedure_is_labelled(tmp_path):
    run = run_study(
        tmp_path, split={"folds": 0}, ranking={"parts": ["train", "test"]}, ensemble={"part": "train"}
    )
    assert run.info["choosing_parts"] == ["train", "test"]
    assert run.info["headline"]["used_for_choosing"]


def test_selection_ignores_a_memorised_training_part(tmp_path):
    models = {"memory": {"kind": "cart"}, "line": {"kind": "ridge"}}
    run = run_study(tmp_path, models=models, ranking={"parts": ["train", "cv"]})
    board = run.table("leaderboard").set_index("model")
    assert board.loc["memory", "train_rmse"] < board.loc["line", "train_rmse"]
    assert run.info["headline"]["model"] == "line"


def test_outer_scores_every_row_by_a_study_that_never_saw_it(tmp_path):
    spec = {"models": {"cart": QUICK_MODELS["cart"], "ridge": {}}, "ensemble": "weighted"}
    run = run_study(tmp_path / "outer", split={"outer": 3, "repeats": 2}, **spec)
    pooled, facts = wide(run, "test")
    assert len(pooled) == len(wide(run, "train")[0]) == 60
    frame = lab_table()
    frame.insert(0, "part", np.where(facts["fold"] == 1, "test", "train"))
    alone, _ = wide(run_study(tmp_path / "alone", frame, split={"column": "part"}, **spec), "test")
    pd.testing.assert_frame_equal(pooled.loc[alone.index], alone, check_exact=True)
    repeats = run.table("repeats").query("model == 'ensemble'")["test_rmse"]
    assert repeats.iloc[0] == pytest.approx(root_mean_squared_error(facts["measured"], pooled["ensemble"]))
    assert run.info["headline"]["rmse_sd"] == pytest.approx(repeats.std())
    assert repeats.std() > 0


def test_mean_and_stacking(tmp_path):
    columns, _ = wide(run_study(tmp_path / "mean", ensemble="mean"), "test")
    assert columns["ensemble"].tolist() == pytest.approx(columns[list(QUICK_MODELS)].mean(axis=1).tolist())
    run = run_study(tmp_path / "stack", ensemble="stacking")
    columns, weights = wide(run, "test")[0], run.table("weights")
    expected = columns[weights["model"]].to_numpy() @ weights["weight"].to_numpy() + weights["intercept"][0]
    assert columns["ensemble"].to_numpy() == pytest.approx(expected)


def test_stacking_is_scikit_learns_ridge():
    rng = np.random.default_rng(0)
    y = rng.normal(50, 10, 40)
    members = y[:, None] + rng.normal(0, 8, (40, 4))
    oracle = RidgeCV(np.logspace(-4, 2, 25) * 40 * y.var()).fit(members, y)
    weights, intercept = ridge_stack(members, y)
    assert [*weights, intercept] == pytest.approx([*oracle.coef_, oracle.intercept_])


def test_a_failed_candidate_is_recorded_and_cannot_win(tmp_path, monkeypatch):
    cart = type(kind_named("cart"))
    fit = cart.fit

    def fragile(self, group, samples):
        if group[0].min_leaf == 1:
            raise ZeroDivisionError("no luck")
        return fit(self, group, samples)

    monkeypatch.setattr(cart, "fit", fragile)
    candidates = run_study(tmp_path, models={"cart": {"grid": {"min_leaf": [1, 5, 9]}}}).table("candidates")
    assert candidates["status"].tolist() == ["failed: ZeroDivisionError: no luck", "ok", "ok"]
    assert candidates["selected"].tolist() == [False, True, False]
    assert candidates["cv_rmse_rate"].max() == 2


def test_when_nothing_fits_the_data_no_folder_is_left(tmp_path):
    frame = lab_table().eval("ucs = ucs - 300")
    with pytest.raises(UserError, match="log cannot take"):
        run_study(tmp_path, frame, models={"ridge": {"transform": {"target": "log"}}})
    assert not list((tmp_path / "runs").iterdir())


def test_an_undefined_metric_is_left_out_for_all(tmp_path):
    frame = lab_table()
    frame.loc[::4, "ucs"] = 0
    run = run_study(tmp_path, frame, metrics=["mape", "rmse"], models={"cart": QUICK_MODELS["cart"]})
    candidates = run.table("candidates")
    assert candidates[["cv_mape", "cv_mape_rate"]].isna().all(axis=None)
    assert candidates["frm"].tolist() == candidates["cv_rmse_rate"].tolist()


def test_a_category_that_gives_the_target_is_questioned_as_a_site(tmp_path):
    frame = lab_table()
    towns = np.arange(len(frame)) % 4
    frame.insert(0, "Ort", np.array(["Ås", "Bø", "Moss", "Voss"])[towns])
    frame["ucs"] += 100 * frame["ucs"].std() * towns
    assert "set dataset.group" in " ".join(run_study(tmp_path, frame, models="cart").info["notices"])


def test_the_notice_of_a_leak(tmp_path):
    leaky = lab_table()
    leaky.insert(0, "load", (leaky["ucs"] ** 2 / 100).round(1))
    assert "load all but determines ucs" in " ".join(
        run_study(tmp_path, leaky, models="cart").info["notices"]
    )
    assert not any(
        "determines" in n or "ages" in n for n in run_study(tmp_path, models="cart").info["notices"]
    )


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_learns_saves_and_reproduces(tmp_path, kind):
    if kind in kind_named(kind).libraries:  # a booster, which is optional
        pytest.importorskip(kind)
    params = {
        "curve": {"formula": "a*cement + b*water + c"},
        "bernoulli_nb": {"binarize": 0.5},
        "lightgbm": {"min_child_samples": 3},
        "catboost": {"iterations": 50},
    }.get(kind, {})
    run = run_study(tmp_path, models={kind: {"params": params}}, split={"folds": 2})
    assert run.info["headline"]["r2"] > 0.3
    scored, _ = wide(run, "test")
    saved = geoml.load(run).predict(run.data())["predicted"][scored.index]
    assert saved.tolist() == pytest.approx(scored[kind].tolist(), rel=1e-9)
    assert run.spec.entries[kind].params == json.loads(run.table("candidates")["params"][0])
    assert table_bytes(geoml.run(run.path / "spec.yaml", out=tmp_path, jobs=1, report=False)) == table_bytes(
        run
    )


def test_a_test_row_that_a_form_cannot_take_is_named_and_decides_nothing(tmp_path):
    frame = lab_table()[["cement", "ucs"]]
    frame.insert(0, "part", ["test"] * 10 + ["train"] * 50)
    frame.loc[3, "cement"] = 0
    models = {"curve": {"grid": {"formula": ["linear", "logarithmic"]}}}
    run = run_study(tmp_path, frame, split={"column": "part"}, models=models)
    assert run.table("candidates")["test_rmse"].isna().tolist() == [False, True]
    assert "candidate 1 has no finite prediction for the test rows 5," in " ".join(run.info["notices"])


def test_with_no_metric_defined_the_lowest_rmse_wins_not_the_smallest_model(tmp_path):
    frame = lab_table().assign(ucs=lambda rows: (rows["ucs"] - 250).clip(lower=0))
    run = run_study(tmp_path, frame, models={"cart": {"grid": {"max_depth": [1, 4]}}}, metrics=["mape"])
    candidates = run.table("candidates")
    assert candidates["frm"].tolist() == [0, 0]
    assert candidates["cv_rmse"].idxmin() == candidates["selected"].idxmax() == 1


@pytest.mark.parametrize(("drift", "noticed"), [(0, False), (80, True)])
def test_intervals_that_miss_the_test_rows_are_noticed(tmp_path, drift, noticed):
    frame = lab_table(120)
    frame.insert(0, "part", ["test"] * 30 + ["train"] * 90)
    frame.loc[:29, "ucs"] += drift
    run = run_study(tmp_path, frame, split={"column": "part"}, models="ridge")
    assert any("too narrow" in notice for notice in run.info["notices"]) == noticed


@pytest.mark.parametrize("factor", [1, 100])
def test_a_mistyped_result_is_named(tmp_path, factor):
    frame = lab_table()
    frame.loc[3, "ucs"] *= factor
    notices = run_study(tmp_path, frame, split={"test": 0}, models="knn").info["notices"]
    named = [notice.partition(" makes most")[0] for notice in notices if "mistyped" in notice]
    assert named == ["Row 5"] * (factor > 1)
