"""The next batch, in a synthetic laboratory."""

import numpy as np
import pandas as pd
import pytest
from concretes import concrete_table, gwp, random_concretes, slump, strength
from scipy.spatial.distance import pdist
from studies import run_study

from geoml.errors import UserError

DOSES = ["cement", "slag", "water"]
NEEDS = ["fc >= 50 at age=28", "fc >= 14 at age=1", "8 <= slump <= 13"]
RIDGE = {"ridge": {}}


def study(folder, table):
    return run_study(folder, table, {"target": ["fc", "slump", "gwp"]}, models=RIDGE, split={"test": 0})


def least_carbon(mixes):
    passes = (strength(mixes, 28) >= 50) & (strength(mixes, 1) >= 14) & slump(mixes).between(8, 13)
    return gwp(mixes).where(passes, np.inf).min()


@pytest.fixture(scope="module")
def dozen(tmp_path_factory):
    return study(tmp_path_factory.mktemp("dozen"), concrete_table(random_concretes(12)))


def test_batches_append_to_the_table_and_close_in_on_the_optimum(dozen, tmp_path):
    table = concrete_table(random_concretes(12))
    optimum = least_carbon(random_concretes(200_000))
    assert least_carbon(table) > 1.15 * optimum
    run = dozen
    for number in range(2):
        batch = run.suggest(NEEDS, minimize="gwp")
        assert list(batch.columns) == [*table.columns.drop("reason", errors="ignore"), "reason"]
        assert batch[["fc", "slump", "gwp"]].isna().all().all()
        assert batch.groupby(DOSES)["age"].apply(sorted).tolist() == [[1, 28]] * 4
        results = concrete_table(batch[DOSES].drop_duplicates(), seed=number + 1)
        table = pd.concat([table, batch.dropna(axis=1).merge(results)])
        run = study(tmp_path / str(number), table)
        assert len(run.target("fc").data()) == len(table)
        assert [column.name for column in run.target("fc").models.schema.inputs] == [*DOSES, "age"]
    assert least_carbon(table) < 1.04 * optimum


def test_a_range_goes_beyond_the_data_and_conditions_hold(dozen, geoml_command):
    words = ["--require=fc >= 90 at age=28", "--where=cement + slag = 720", "--where=water/cement >= 0.27"]
    outcome = geoml_command("suggest", dozen, *words, "--range=cement=250..600", "--count=3")
    batch = outcome.table
    assert len(batch) == 3
    assert batch["cement"].between(501, 600).all()
    assert (batch["cement"] + batch["slag"] == 720).all()
    assert (batch["water"] / batch["cement"] >= 0.27).all()
    assert "chance that it passes on average." in batch["reason"][0]
    assert "Mix 3" in outcome.said


@pytest.mark.parametrize("ranges", [(), "cement=550..600"])
def test_a_requirement_that_is_being_improved_counts_in_the_chance_of_passing(dozen, ranges):
    batch = dozen.suggest(["fc >= 200 at age=28", "slump >= 2"], ranges=ranges, count=1)
    assert "Mix 1: Under 1 % chance that it passes" in batch["reason"][0]
    assert ("beats the best mix tested" in batch["reason"][0]) == (not ranges)


def test_a_line_is_not_sure_to_go_on_far_beyond_its_rows(tmp_path):
    lime = np.linspace(2, 8, 20).round(1)
    frame = pd.DataFrame({"lime": lime, "y": 100 + 50 * lime + np.random.default_rng(0).normal(0, 5, 20)})
    run = run_study(tmp_path, frame, models=RIDGE, split={"test": 0})
    near, far = (
        run.suggest(f"y >= {least}", minimize="lime", ranges=f"lime={dose}..{dose}", count=1)["reason"][0]
        for dose, least in ((8.5, 450), (20, 900))
    )
    assert "Over 99 % chance that it passes" in near
    assert 50 < int(far.split()[2]) < 85


@pytest.mark.filterwarnings("ignore:The model ridge is no better")
def test_the_chance_is_no_higher_than_the_runs_own_model_allows(tmp_path):
    lime = np.linspace(2, 8, 20).round(1)
    frame = pd.DataFrame({"lime": lime, "y": 400 - 30 * (lime - 5) ** 2})
    run = run_study(tmp_path, frame, models=RIDGE, split={"test": 0})  # a level line, far under the peak
    reason = run.suggest("y >= 380", minimize="lime", ranges="lime=5..5", count=1)["reason"][0]
    predicted = run.predict(pd.DataFrame({"lime": [5]}))["predicted"][0]
    assert "Under 1 % chance that it passes" in reason
    assert "y 400 (" in reason
    assert f"or {predicted:.0f} by the run's model" in reason


@pytest.mark.filterwarnings("ignore:The model ridge is no better")
def test_a_mix_that_is_unlikely_to_pass_is_unlikely_to_beat_one_that_did(tmp_path):
    lime = np.r_[np.linspace(2, 4.2, 10), np.linspace(5.8, 8, 10)].round(1)
    frame = pd.DataFrame({"lime": lime, "y": 400 - 30 * (lime - 5) ** 2})
    run = run_study(tmp_path, frame, models=RIDGE, split={"test": 0})
    reason = run.suggest("y >= 370", count=1)["reason"][0]
    assert "Under 1 % chance that it passes on average, and under 1 % chance that it beats" in reason


@pytest.mark.parametrize("split", [None, {"test": 0.25}])
def test_every_row_informs_the_batch_however_the_run_was_split(tmp_path, split):
    table = concrete_table(random_concretes(12)).query("age == 28")[[*DOSES, "fc"]]
    candidates = random_concretes(40, seed=1)
    runs = [run_study(tmp_path, table, models=RIDGE, split=each) for each in (split, {"test": 0})]
    batches = [run.suggest("fc >= 60", candidates=candidates) for run in runs]
    of_own_model = r"\S+ (% chance|by the run's)"  # and the runs' own models are fitted to different rows
    pd.testing.assert_frame_equal(*(batch.replace(of_own_model, "", regex=True) for batch in batches))


def test_a_candidate_breaks_one_fix_though_its_table_lacks_the_input_of_another(dozen):
    candidates = pd.DataFrame({"cement": [300, 480], "slag": [100, 150]})
    batch = dozen.suggest("fc >= 60 at age=28", fix=["slag=100", "water=170"], candidates=candidates, count=1)
    assert batch[DOSES].to_numpy().tolist() == [[300, 100, 170]]


def test_without_a_goal_the_batch_fills_the_gap_and_is_spread_out(tmp_path):
    rng = np.random.default_rng(0)
    dose = np.append(rng.uniform(0, 3, 20), rng.uniform(9, 10, 8)).round(2)
    frame = pd.DataFrame({"dose": dose, "y": 5 * np.sin(1.5 * dose) + rng.normal(0, 0.1, 28)})
    batch = run_study(tmp_path, frame, models=RIDGE, split={"test": 0}).suggest(count=3)
    assert batch["dose"].between(3, 9).all()
    assert pdist(batch[["dose"]]).min() > 0.8


def test_a_goal_far_out_of_reach_gets_the_mix_that_comes_nearest(dozen):
    batch = dozen.suggest("fc >= 5000 at age=28", minimize="cement", count=1)
    assert strength(batch, 28)[0] > strength(random_concretes(12), 28).max()
    assert "Under 1 % chance" in batch["reason"][0]


def test_a_wide_table_gets_its_own_columns_and_none_that_is_derived(tmp_path):
    mixes = random_concretes(14)
    table = mixes.assign(f7=strength(mixes, 7), f28=strength(mixes, 28))
    dataset = {"target": "fc", "series": {"age": {7: "f7", 28: "f28"}}, "derive": {"wc": "water/cement"}}
    run = run_study(tmp_path, table, dataset, models=RIDGE, split={"test": 0})
    batch = run.suggest(["fc >= 50 at age=28", "fc >= 35 at age=7"], minimize="cement", count=2)
    assert list(batch.columns) == [*table.columns, "reason"]
    assert len(batch) == 2


@pytest.mark.parametrize(
    ("names", "new"),
    [
        ([f"M{number}" for number in range(11)] + ["Trial 1"], ["Trial 2", "Trial 3"]),
        (range(1, 13), [13, 14]),
    ],
)
def test_new_mixes_get_new_names_so_that_their_rows_append(tmp_path, names, new):
    mixes = random_concretes(12)
    table = concrete_table(mixes).merge(mixes.assign(mix=list(names)))[["mix", *DOSES, "age", "fc"]]
    dataset = {"target": "fc", "group": ["mix"]}
    batch = run_study(tmp_path, table, dataset, models=RIDGE, split={"test": 0}).suggest(NEEDS[:2], count=2)
    assert batch["mix"].tolist() == [new[0], new[0], new[1], new[1]]
    longer = pd.concat([table, batch.assign(fc=[55, 15, 57, 16])])
    run = run_study(tmp_path / "again", longer, dataset, models=RIDGE, split={"test": 0})
    assert len(run.data()) == len(longer)


@pytest.fixture(scope="module")
def mortars(tmp_path_factory):
    """Gravel and the kind each add strength, so a mortar with gravel would look best."""
    rng = np.random.default_rng(0)
    is_mortar = np.arange(15) % 2 == 0
    table = pd.DataFrame({"kind": np.where(is_mortar, "mortar", "concrete")})
    table["gravel"] = rng.uniform(100, 1200, 15).round() * ~is_mortar
    table["w/b"] = rng.uniform(0.3, 0.6, 15).round(2)
    table["y"] = 60 + 20 * is_mortar + table["gravel"] / 50 - 50 * table["w/b"] + rng.normal(0, 0.5, 15)
    return run_study(tmp_path_factory.mktemp("mortars"), table, models=RIDGE, split={"test": 0})


def test_a_mortar_gets_no_gravel(mortars):
    batch = mortars.suggest("y >= 60")
    assert ((batch["kind"] == "mortar") == (batch["gravel"] == 0)).all()
    assert not mortars.suggest()["gravel"].between(1, 99).any()


def test_a_condition_may_name_a_ratio_column_and_the_reason_owns_to_it(mortars):
    batch = mortars.suggest("y >= 60", where="w/b >= 0.5 and `w/b` <= 0.55", count=1)
    assert 0.5 <= batch["w/b"][0] <= 0.55
    assert "within your limits" in batch["reason"][0]


def test_relations_of_the_table_are_kept(mixes):
    batch = mixes.suggest("ucs >= 700", minimize="3*cement + lime", fix="age=28")
    assert list(batch.eval("cement + lime + earth")) == pytest.approx([100] * 4)


def test_candidates_keep_their_own_rows_and_none_was_tested(dozen):
    candidates = pd.concat([random_concretes(12), random_concretes(60, seed=1)], ignore_index=True)
    batch = dozen.suggest("fc >= 60 at age=28", candidates=pd.concat([candidates, candidates]), count=3)
    chosen = candidates.reset_index().merge(batch[DOSES])["index"]
    assert len(set(chosen)) == 3
    assert chosen.min() >= 12
    assert strength(candidates, 28)[12:].idxmax() in set(chosen)
    with pytest.raises(UserError, match="No candidate is left"):
        dozen.suggest("fc >= 60 at age=28", candidates=candidates[:12])


def test_a_dozen_rows_are_enough(tmp_path):
    table = concrete_table(random_concretes(12)).query("age == 28")[[*DOSES, "age", "fc"]]
    batch = run_study(tmp_path, table, models="auto", split=None).suggest("fc >= 50", minimize="cement")
    assert len(batch.drop_duplicates(DOSES)) == 4
    assert (strength(batch, 28) > 45).all()
    assert (batch["age"] == 28).all()


@pytest.mark.parametrize(
    ("word", "cause"),
    [("--range=cement=500..200", "runs backwards"), ("--minimize=cement", "Add --require")],
)
def test_a_mistake_exits_2_and_says_why(dozen, geoml_command, word, cause):
    outcome = geoml_command("suggest", dozen, word)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.said
