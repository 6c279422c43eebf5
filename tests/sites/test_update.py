"""`dataset.site` and `geoml update`, on synthetic sites."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sites.databases import BETWEEN, MODELS, WITHIN, coverage, database, rmse, widths
from studies import command, lab_table, run_study

import geoml
from geoml.data.loading.new_rows import read_new
from geoml.evaluation.site_process import Samples, SiteProcess, fit_process
from geoml.runs.evaluate import evaluate_run
from geoml.runs.site_fitting import _stretch
from geoml.runs.sites import site_in_words

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
DATASET = {"site": "Site", "missing": "model", "scale": "log"}
NEW = database(sites=60, seed=1, prefix="N", blanks=0.1)
PLACE = NEW.groupby("Site").cumcount()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_study(tmp_path_factory.mktemp("sites"), database(blanks=0.1), DATASET, models=MODELS)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_scatter_between_sites_is_recovered_and_falls_with_tests(run):
    scatter = run.table("site_scatter").iloc[0]
    assert scatter["between_sd"] == pytest.approx(BETWEEN, rel=0.25)
    assert WITHIN < scatter["within_sd"] < 2 * WITHIN
    tests = run.table("site_tests")
    assert tests["tests"].tolist() == [0, 1, 3, 5, 10]
    assert tests["rmse"].is_monotonic_decreasing


@pytest.mark.parametrize(("tests", "most"), [(1, 0.7), (5, 0.55)])
def test_a_few_tests_cut_the_error_and_the_intervals_hold(run, tests, most, tmp_path):
    updated = run.update(NEW[tests > PLACE], out=tmp_path)
    before, after = (each.predict(NEW[PLACE >= 5]) for each in (run, updated))
    assert rmse(after) < most * rmse(before)
    assert 0.86 < coverage(after) < 0.97
    assert widths(after).mean() < widths(before).mean()
    assert (set(before["site_tests"]), set(after["site_tests"])) == ({0}, {tests})


def test_an_update_is_scored_with_no_more_tests_than_correct_a_site(run, tmp_path, monkeypatch):
    counts = []
    given = SiteProcess.given

    def counting(process, tests, errors):
        counts.append(len(errors))
        return given(process, tests, errors)

    monkeypatch.setattr(SiteProcess, "given", counting)
    monkeypatch.setattr("geoml.runs.sites._MOST_TESTS", 20)
    run.update(NEW.head(50).assign(Site="one"), out=tmp_path)
    assert max(counts) == 20


def test_a_site_of_the_table_is_corrected_even_where_the_model_has_memorised_its_rows(tmp_path):
    frame = database(rows=16)
    known = frame.groupby("Site").cumcount() < 8
    models = {"knn": {"params": {"k": 1}}}
    run = run_study(tmp_path, frame[known], DATASET, models=models, split={"test": 0})
    answer = run.predict(frame[~known])
    assert rmse(answer) < 0.85 * rmse(run.predict(frame[~known].drop(columns="Site")))
    assert 0.85 < coverage(answer) < 0.97


def test_the_score_after_is_that_of_each_test_left_out(run, tmp_path):
    own = NEW[:5]
    rows = run.update(own, out=tmp_path).table("update_rows")
    without_first = run.update(own[1:], out=tmp_path).predict(own[:1])
    assert rows.loc[0, ["after", "lower"]].tolist() == pytest.approx(
        without_first[["predicted", "lower"]].iloc[0].tolist()
    )
    assert rows["before"].tolist() == pytest.approx(run.predict(own)["predicted"].tolist())


def test_two_updates_equal_one_and_a_result_counts_once(run, tmp_path):
    own = NEW[:6].drop(columns="Site")
    first = run.update(own[:3], out=tmp_path)
    twice = first.update(own, out=tmp_path)
    rows = NEW[6:12].drop(columns="Site")
    pd.testing.assert_frame_equal(twice.predict(rows), run.update(own, out=tmp_path).predict(rows))
    assert [(each["run"], each["tests"]) for each in twice.info["updates"]] == [
        (run.path.name, 3),
        (first.path.name, 3),
    ]
    with pytest.raises(ValueError, match="already"):
        twice.update(own, out=tmp_path)


def test_the_command_leaves_the_first_folder_alone_and_takes_rows_without_a_result(run, tmp_path):
    NEW[:12].assign(su=NEW["su"].where(PLACE < 4)).to_csv(tmp_path / "own.csv", index=False)
    before = contents(run.path)
    done = command("update", run.path, tmp_path / "own.csv", "--out", tmp_path)
    assert "4 tests of N0" in done.stderr
    assert contents(run.path) == before
    updated = geoml.load(done.stdout.strip())
    tests = read_new(tmp_path / "own.csv", updated.models.schema, with_target=True)
    assert any(
        "4 of these rows were trained on" in each for each in evaluate_run(updated, tests, None, 0.9).notices
    )
    assert set(updated.predict(NEW[:12].drop(columns="Site"))["site_tests"]) == {4}
    assert set(updated.predict(NEW[12:24])["site_tests"]) == {0}
    with pytest.raises(ValueError, match="inside the run folder"):
        run.update(NEW[:3], out=run.path / "more")
    with pytest.raises(ValueError, match="rule out"):
        run.update(NEW[:3].assign(su=-1), out=tmp_path)


def test_a_run_without_sites_believes_a_laboratory_that_is_far_off(tmp_path):
    run = run_study(tmp_path, models={"ridge": {}})
    other = lab_table(200, seed=1)
    other["ucs"] += 300  # thirty times the scatter
    answer = run.update(other[:3]).predict(other[3:])
    assert abs((answer["predicted"] - answer["ucs"]).mean()) < 25
    assert answer["ucs"].between(answer["lower"], answer["upper"]).mean() > 0.87


def test_a_model_that_was_scored_only_on_its_own_rows_is_not_updated(tmp_path):
    models = {"extra_trees": {"params": {"ntree": 5}}}
    run = run_study(tmp_path, models=models, split={"folds": 0, "test": 0})
    with pytest.raises(ValueError, match="its error is unknown"):
        run.update(lab_table(seed=1)[:1])


@pytest.fixture(scope="module")
def constant(tmp_path_factory):
    folder = tmp_path_factory.mktemp("constant")
    pd.DataFrame({"phi": [31, 34, 32.5]}).to_csv(folder / "phi.csv", index=False)
    spec = {"dataset": {"path": str(folder / "phi.csv"), "target": "phi"}}
    return geoml.run(spec, out=folder, jobs=1, report=False)


def test_one_test_of_another_site_does_not_make_three_rows_sure_of_their_scatter(constant):
    updated = constant.update(pd.DataFrame({"phi": [32.5]}))
    assert updated.predict(design=0.05)["design"].item() < constant.predict(design=0.05)["design"].item()


def test_a_known_result_accounts_for_one_equal_row_only(constant):
    first = constant.update(pd.DataFrame({"phi": [32]}))
    assert first.update(pd.DataFrame({"phi": [32, 32, 33]})).predict()["site_tests"].item() == 3


def test_sites_under_another_header_are_not_pooled(run, tmp_path):
    rows = NEW[:24].rename(columns={"Site": "Project name"})
    answer = run.update(rows[PLACE[:24] < 3], out=tmp_path).predict(rows)
    expected = run.update(NEW[:24][PLACE[:24] < 3], out=tmp_path).predict(NEW[:24])
    assert answer["predicted"].tolist() == pytest.approx(expected["predicted"].tolist())


def test_compare_says_that_an_updated_run_has_its_old_scores(run, tmp_path):
    updated = run.update(NEW[:3], out=tmp_path)
    assert "Scored as before the update" in command("compare", run.path, updated.path).stderr


def test_an_update_keeps_a_declared_trend_that_the_tests_go_against(tmp_path):
    dataset = DATASET | {"trends": {"stress": "rises"}}
    run = run_study(tmp_path, database(sites=12, blanks=0.2), dataset, models={"ridge": {}})
    own = NEW[:12].assign(su=2000 / NEW["stress"]).dropna()
    answer = run.update(own).predict(pd.DataFrame({"stress": np.geomspace(10, 900, 50), "LL": 60}))
    assert (answer[["predicted", "lower", "upper"]].diff()[1:] >= 0).all(axis=None)


def test_a_published_correlation_is_calibrated(tmp_path):
    frame = database(between=0)[["stress", "su"]]
    models = {"curve": {"params": {"formula": "2 * stress^0.6"}}}
    run = run_study(tmp_path, frame[:60], {"scale": "log"}, models=models)
    own = frame[60:].assign(su=frame["su"] * 5)
    answer = run.update(own[:10]).predict(own[10:])
    assert np.median(answer["predicted"] / answer["su"]) == pytest.approx(1, abs=0.25)
    assert coverage(answer) > 0.85


def test_a_folder_of_format_1_can_be_updated(tmp_path):
    source = Path(__file__).parents[1] / "runs/formats/1/run"
    old = geoml.load(shutil.copytree(source, tmp_path / "old"))
    target = old.info["data"]["target"]
    rows = old.data()[:5]
    updated = old.update(rows.assign(**{target: rows[target] * 1.5}))
    assert updated.spec == old.spec
    assert updated.predict(rows)["predicted"].mean() > 1.25 * old.predict(rows)["predicted"].mean()


def test_a_slope_that_is_too_steep_within_sites_is_learnt():
    rng = np.random.default_rng(0)
    sites = np.arange(600).reshape(60, 10)
    predicted = rng.normal(size=600)
    errors = -0.3 * predicted + np.repeat(rng.normal(size=60), 10) + rng.normal(0, 0.1, 600)
    rows = Samples(rng.normal(size=(600, 2)), np.zeros((600, 2), bool), np.ones(600), predicted)
    process = fit_process(rows, errors, list(sites), proportional=False, monotone=False)
    assert process.drift == pytest.approx(-0.3, abs=0.03)
    assert process.variances[[0, -1]] == pytest.approx([1, 0.01], rel=0.4)


def test_the_ages_of_a_named_mix_do_not_vouch_for_each_other(tmp_path):
    def mixes(count, seed):
        frame = lab_table(count, seed).drop(columns="soil").assign(Mix=[f"{seed}/{n}" for n in range(count)])
        ages = frame.merge(pd.DataFrame({"age": [3, 7, 28]}), how="cross")
        return ages.assign(ucs=ages.pop("ucs") + ages["age"])

    def score_after(name, group):
        dataset = {"group": group, "features": ["cement", "water", "age"]}
        run = run_study(tmp_path / name, mixes(30, 0), dataset, models=["ridge"], split={"test": 0})
        return run.update(mixes(6, 1)).info["updates"][0]["rmse_after"]

    by_recipe = score_after("recipe", ["cement", "water"])
    assert score_after("name", "Mix") == pytest.approx(by_recipe, rel=0.05)


def test_intervals_that_miss_at_the_tables_own_sites_are_stretched_and_never_shrunk():
    errors = np.random.default_rng(0).normal(size=5000)
    assert _stretch(pd.DataFrame({"error": errors, "sd": 0.5})) == pytest.approx(2, rel=0.05)
    assert _stretch(pd.DataFrame({"error": errors, "sd": 2.0})) == 1


@pytest.mark.parametrize(
    ("dataset", "split", "message"),
    [({"group": []}, {}, "Delete dataset.group"), ({}, {"folds": 0}, "needs split.folds")],
)
def test_settings_that_contradict_sites_are_refused(dataset, split, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        run_study(tmp_path, database(sites=8), DATASET | dataset, models=MODELS, split=split)


@pytest.mark.parametrize("lacking", [["stress"], ["LL", "PI"]])
def test_full_tests_do_not_narrow_the_interval_of_a_sample_that_lacks_inputs(run, lacking, tmp_path):
    new = database(sites=60, seed=2, prefix="N")
    answer = run.update(new[PLACE < 5], out=tmp_path).predict(new[PLACE >= 5].drop(columns=lacking))
    assert 0.85 < coverage(answer) < 0.98


def test_a_sheet_that_is_asked_for_alone_is_its_own_site(tmp_path):
    book = tmp_path / "boreholes.xlsx"
    with pd.ExcelWriter(book) as writer:
        for name, rows in database(sites=4).groupby("Site"):
            rows.drop(columns="Site").to_excel(writer, sheet_name=name, index=False)
    dataset = {"path": str(book), "target": "su", "sheet": ["S0", "S1", "S2", "S3"], "site": "Sheet"}
    run = geoml.run({"dataset": dataset, "models": {"ridge": {}}}, out=tmp_path, jobs=1, report=False)
    assert set(read_new(book, run.models.schema, sheets=["S2"]).sites) == {"S2"}


def test_a_site_that_is_a_bare_number_is_called_a_site():
    assert list(map(site_in_words, ["5.0", "73", "Quay", ""])) == ["site 5", "site 73", "Quay", "your site"]
