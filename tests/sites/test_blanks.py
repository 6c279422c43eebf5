"""`missing: model`, and the intervals of filled rows."""

import numpy as np
import pandas as pd
import pytest
import yaml
from sites.databases import INPUTS, MODELS, coverage, database, rmse, widths
from studies import lab_table, run_study

import geoml
from geoml.cli.init import init_from_table
from geoml.models.joint import fit_joint

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def run_on(folder, frame, missing):
    dataset = {"missing": missing, "scale": "log", "group": [], "features": INPUTS}
    return run_study(folder, frame, dataset, models=MODELS, split={"test": 0})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("blanks"), database(between=0, blanks=0.35), "model")


def test_the_joint_law_recovers_a_covariance_through_blanks_and_counts_a_large_site_once():
    rng = np.random.default_rng(0)
    sites = np.concatenate([np.repeat(np.arange(200), 5), np.full(1000, 200)])
    x = rng.normal(size=len(sites))
    y = 2 * x + np.append(rng.normal(size=200), 3)[sites] + rng.normal(size=len(sites))
    joint = fit_joint(np.where(rng.random(len(x)) < 0.4, np.nan, x)[:, None], y, sites)
    assert joint.predict(np.array([[0.0], [1.0], [np.nan]])) == pytest.approx([0, 2, 0], abs=0.25)
    assert joint.target_variance(np.array([[True], [False]])) == pytest.approx([2, 6], rel=0.15)


@pytest.mark.parametrize("lacking", [[], ["LL"], ["stress"], ["LL", "PI"]])
def test_intervals_hold_whichever_columns_a_table_lacks(run, lacking):
    answer = run.predict(database(between=0, seed=1).drop(columns=lacking))
    assert 0.85 < coverage(answer) < 0.96
    assert set(answer["lacking"]) == {"; ".join(lacking)}
    assert answer["outside_domain"].mean() < 0.06


def test_an_input_costs_little_while_another_stands_in_for_it(run):
    new = database(between=0, seed=1)
    whole, one, both = (run.predict(new.drop(columns=names)) for names in ([], ["LL"], ["LL", "PI"]))
    assert rmse(one) < 1.15 * rmse(whole)
    assert widths(whole).mean() < widths(one).mean() < 0.6 * widths(both).mean()


def test_a_row_is_judged_on_the_inputs_that_it_has(run):
    rows = pd.DataFrame({"stress": 90, "LL": [105, 105, 105, 900], "PI": [63, None, 15, None]})
    assert run.predict(rows)["outside_domain"].tolist() == [False, False, True, True]


def test_a_misspelt_column_is_named_and_a_table_without_any_input_is_refused(run):
    with pytest.warns(UserWarning, match="Is it stres\\?"):
        run.predict(pd.DataFrame({"stres": [90], "LL": [60]}))
    with pytest.raises(ValueError, match="has no column stress"):
        run.predict(pd.DataFrame({"colour": [3]}))


@pytest.mark.parametrize("rule", ["median", "model"])
def test_a_blank_that_no_training_row_had_widens_the_interval_even_through_a_bend(rule, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(1, 3, (700, 2)), columns=["a", "b"])
    frame["su"] = 20 + 10 * (frame["a"] - 2) ** 2 + frame["b"] + rng.normal(0, 0.3, 700)
    models = {"extra_trees": {"params": {"ntree": 10}}}
    run = run_study(tmp_path, frame[:300], {"missing": rule}, models=models, split={"test": 0})
    assert coverage(run.predict(frame[300:].assign(a=np.nan))) > 0.82


def test_a_column_of_sites_is_not_offered_for_a_lacking_input(tmp_path):
    frame = lab_table().rename(columns={"water": "St"})
    run = run_study(tmp_path, frame, {"missing": "model"}, models={"ridge": {}})
    with pytest.warns(UserWarning, match="lacks St") as notices:
        run.predict(frame[:2].drop(columns="St").assign(Site="Quay"))
    assert not any("Is it" in str(notice.message) for notice in notices)


def test_far_above_a_skewed_input_an_interval_of_factors_still_says_something(tmp_path):
    frame = database(between=0.7)
    run = run_on(tmp_path, frame, "model")
    edge, beyond = widths(run.predict(pd.DataFrame({"stress": frame["stress"].max() * np.array([1, 3])})))
    assert edge < beyond < 3 * edge


def test_a_blank_category_is_unknown_and_not_a_new_one(tmp_path):
    run = run_study(tmp_path, lab_table(), {"missing": "model"}, models={"ridge": {}})
    answer = run.predict(pd.DataFrame({"cement": 7, "water": 28, "soil": ["clay", None, "sand"]}))
    assert answer["predicted"].is_monotonic_increasing
    assert answer["lacking"].tolist() == ["", "soil", ""]
    assert not answer["outside_domain"].any()
    assert (answer["upper"] - answer["lower"]).argmax() == 1


def written_by_init(folder, frame):
    frame.to_csv(folder / "lab.csv", index=False)
    spec = init_from_table(folder / "lab.csv", frame.columns[-1], folder / "lab.yaml")
    return yaml.safe_load(spec.read_text(encoding="utf-8"))["dataset"], spec.read_text(encoding="utf-8")


def test_init_takes_the_fuller_column_of_sites_and_models_a_sparse_table(tmp_path):
    frame = database(sites=12, blanks=0.35)
    numbers = frame["Site"].str[1:].astype(float) + 0.2
    frame.insert(0, "Site id", numbers.mask(frame.index < 3))
    frame.loc[:40, "Site"] = None
    dataset, text = written_by_init(tmp_path, frame)
    assert (dataset["site"], dataset["missing"]) == ("Site id", "model")
    assert "CHOOSE" not in text
    spec = {"dataset": dataset | {"path": str(tmp_path / "lab.csv")}, "models": MODELS, "split": {"test": 0}}
    run = geoml.run(spec, out=tmp_path, jobs=1, report=False)
    assert (len(run.matrix.y), len(run.sites.names)) == (len(frame), 12)


@pytest.mark.parametrize(("name", "doses"), [("fly ash", np.linspace(5, 30, 30)), ("X7", [2, 4, 6] * 10)])
def test_init_leaves_a_blank_dose_to_the_user(name, doses, tmp_path):
    frame = lab_table()
    frame.insert(0, name, pd.Series(doses))
    dataset, text = written_by_init(tmp_path, frame)
    assert "missing" not in dataset
    assert f"# missing: {{{name}: zero}}" in text
