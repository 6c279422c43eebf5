import numpy as np
import pandas as pd
import pytest
from scipy import stats
from studies import lab_table, run_study


def test_options_can_be_made_pass_and_differ(mixes, geoml_command):
    cost = "3*cement + lime + 2*(soil == 'SAND')"
    options = geoml_command("solve", mixes, "--at-least", 700, "--minimize", cost).table
    assert len(options) == 5
    assert options["cost"].is_monotonic_increasing
    np.testing.assert_allclose(
        options["cost"], options.eval("3*cement + lime") + 2 * (options["soil"] == "sand")
    )
    shares = options[["cement", "lime", "earth"]]
    np.testing.assert_allclose(shares.sum(axis=1), 100)
    assert shares.equals(shares.round(1))
    assert set(options["age (d)"]) <= {7, 28, 90}
    again = mixes.predict(options.iloc[:, :5], design=0.05)
    assert not again["outside_domain"].any()
    np.testing.assert_allclose(again["predicted"], options["predicted"])
    assert (options["bound"] >= 700).all()
    assert (options["bound"] <= again["design"] + 1e-9).all()
    assert not options[["age (d)", "soil"]].join((shares / 1.5).round()).duplicated().any()
    np.testing.assert_array_equal(
        mixes.data()["ucs"][options["nearest_1_file_row"] - 2], options["nearest_1_measured"]
    )


def test_the_first_option_is_near_the_true_optimum(mixes, geoml_command):
    fixes = ["--fix", "age=28", "--fix", "soil=Clay", "--fix", "lime=1..4"]
    best = geoml_command("solve", mixes, "--at-least", 700, "--minimize", "cement", *fixes).table.iloc[0]
    assert (best["age (d)"], best["soil"]) == (28, "clay")
    assert 3.5 <= best["lime"] <= 4
    assert best["cement"] == pytest.approx((700 + 1.645 * 20 - 200 - 80 - 56) / 50, abs=0.4)


def test_without_a_cost_the_widest_margin_comes_first(mixes, geoml_command):
    options = geoml_command("solve", mixes, "--at-most", 600, "--fix", "age=10:20").table
    assert options["bound"].is_monotonic_increasing
    assert options["bound"].between(options["predicted"], 600).all()
    assert options["age (d)"].between(10, 20).all()
    assert options["cost"].isna().all()


def test_a_higher_confidence_costs_more(mixes):
    costs = [
        mixes.solve(at_least=700, minimize="cement + lime", confidence=level).cost[0]
        for level in (0.5, 0.9, 0.99)
    ]
    assert costs[0] < costs[1] < costs[2]


def test_a_derived_input_is_computed_from_its_sources(grouts, geoml_command):
    outcome = geoml_command("solve", grouts, "--at-least", 50, "--minimize", "cement", "--fix", "water=170..")
    options = outcome.table
    np.testing.assert_allclose(options["wc"], options["water"] / options["cement"])
    assert options["water"].min() >= 170
    assert options["synthetic"].all()
    assert "synthetic" in outcome.said


@pytest.mark.parametrize(("fix", "low", "high"), [("wc=0.45", 0.447, 0.453), ("wc=0.4-0.42", 0.4, 0.42)])
def test_a_derived_input_can_be_fixed(grouts, geoml_command, fix, low, high):
    options = geoml_command("solve", grouts, "--at-least", 45, "--minimize", "cement", "--fix", fix).table
    assert (options["water"] / options["cement"]).between(low, high).all()


def test_an_unreachable_value_exits_3_with_no_option(mixes, geoml_command):
    outcome = geoml_command("solve", mixes, "--at-least", 5000)
    assert outcome.status == 3
    assert len(outcome.out.splitlines()) == 1
    assert "best bound within reach" in outcome.said
    assert "most worth testing next" in outcome.said


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--fix cemnt=5", "Did you mean cement?"),
        ("--fix ucs=5", "it is the target"),
        ("--fix cement", "needs an input and a value"),
        ("--fix cement=5,5", "is not a number"),
        ("--fix cement=nan", "is not a number"),
        ("--fix cement=-1e-3", "outside the data"),
        ("--fix age=365", "from 7 to 90"),
        ("--fix age=28..7", "runs backwards"),
        ("--fix soil=peat", 'no training row has "peat"'),
        ("--fix age=7 --fix age=28", "contradict each other"),
        ("--fix soil=clay --fix soil=sand", "contradict each other"),
        ("--fix cement=10 --fix lime=5 --fix earth=90", "= 100"),
        ("--fix cement=13 --fix earth=95", "= 100"),
        ("--at-most 600", "contradict each other"),
        ("--confidence 95", "from 0.5 to below 1"),
        ("--confidence 0.999", "Too few rows"),
        ("--minimize price*cement", "price is not an input"),
        ("--minimize cement+", "--minimize cement+"),
        ("--minimize 2*soil", "soil is text"),
        ("--minimize ln(-cement)", "has no value"),
        ("--model forest", "not a model of this run"),
    ],
)
def test_a_mistake_exits_2_and_says_why(mixes, geoml_command, words, cause):
    outcome = geoml_command("solve", mixes, "--at-least", 700, *words.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.said


def test_neither_the_run_nor_its_table_is_overwritten(mixes, geoml_command):
    for file in (mixes.path / "data.csv", mixes.path.parents[1] / "lab.csv"):
        before = file.read_bytes()
        assert geoml_command("solve", mixes, "--at-least", 700, "--output", file).status == 2
        assert file.read_bytes() == before


def test_answers_hold_when_a_forest_offers_errors_to_exploit(tmp_path):
    passes = []
    for seed in range(8):
        X = np.random.default_rng(seed).uniform(0, 10, (80, 5)).round(1)
        frame = pd.DataFrame(X, columns=list("abcde"))
        frame["y"] = 20 + 3 * frame["a"] + np.random.default_rng(seed + 99).normal(0, 3, 80)
        run = run_study(tmp_path / str(seed), frame, models={"rf": {"params": {"ntree": 20}}})
        best = run.solve("y >= 32", minimize="a", options=1).iloc[0]
        passes.append(stats.norm.sf(32, 20 + 3 * best["a"], 3))
    assert np.mean(passes) > 0.9


def test_a_table_longer_than_the_process_reads_gets_the_true_optimum(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 10, (4000, 2)).round(2), columns=["a", "b"])
    run = run_study(
        tmp_path, frame.assign(y=frame["a"] + frame["b"] + rng.normal(size=4000)), models={"ridge": {}}
    )
    assert run.solve("y >= 10", minimize="a + b").cost[0] == pytest.approx(11.645, abs=0.2)


def test_options_do_not_differ_merely_in_an_input_that_does_nothing(tmp_path):
    a, idle, noise = np.random.default_rng(0).uniform(0, 10, (3, 100)).round(1)
    frame = pd.DataFrame({"a": a, "idle": idle, "y": 5 * a + 0.2 * noise})
    run = run_study(tmp_path, frame, models={"ridge": {}})
    doses = run.solve("y >= 15", minimize="a", confidence=0.9)["a"]
    assert len(doses) > 1
    assert doses.diff().min() > 1.8


def test_blanks_a_constant_input_and_everything_fixed(tmp_path, geoml_command):
    frame = lab_table(80).assign(cost=1.0)[["cement", "water", "soil", "cost", "ucs"]]
    frame.loc[::9, ["water", "soil"]] = np.nan
    frame.loc[::9, "ucs"] += 200  # which would make "not recorded" the best soil
    dataset = {"missing": "median", "features": list(frame.columns[:-1])}
    run = run_study(tmp_path, frame, dataset, models={"ridge": {}})
    options = geoml_command("solve", run, "--at-least", 300, "--minimize", "cement").table
    assert options[["cement", "water", "soil"]].notna().all().all()
    assert "(blank)" not in set(options["soil"])
    fixes = ["--fix=cement=9.125", "--fix=water=25", "--fix=soil=sand"]
    assert geoml_command("solve", run, "--at-least", 300, *fixes).table["cement"].tolist() == [9.125]


def sparse_soils(folder, complete):
    """Synthetic. Effective stress is total stress less pore pressure, and most rows lack one of the three."""
    rng = np.random.default_rng(0)
    total = rng.uniform(50, 400, 200).round()
    pore = (total * rng.uniform(0.2, 0.6, 200)).round()
    frame = pd.DataFrame({"total": total, "pore": pore, "effective": total - pore})
    frame["su"] = (10 + 0.3 * frame["effective"] + rng.normal(0, 2, 200)).round(1)
    frame.loc[complete:, "pore"] = np.nan
    frame.loc[complete::2, "total"] = np.nan
    return run_study(folder, frame, {"missing": "model"}, models={"ridge": {}}, split={"test": 0})


def test_in_a_sparse_table_the_complete_rows_say_what_is_possible(tmp_path):
    run = sparse_soils(tmp_path, complete=40)
    for soils in (run.solve("su >= 40", minimize="total"), run.suggest("su >= 40", minimize="total")):
        assert len(soils)
        assert (soils["total"] - soils["pore"] == soils["effective"]).all()


@pytest.mark.parametrize("command", ["solve", "suggest"])
def test_a_search_is_refused_where_hardly_any_row_has_every_input(tmp_path, geoml_command, command):
    outcome = geoml_command(command, sparse_soils(tmp_path, complete=5), "--require", "su >= 40")
    assert outcome.status == 2
    assert "only 5 of 200 rows have them all" in outcome.said
    assert "blank: pore, total." in outcome.said


def test_a_fixed_name_or_category_may_hold_an_equals_sign(tmp_path):
    frame = lab_table(60).rename(columns={"cement": "fines <=75"})
    frame["soil"] = np.resize(["PI<=7", "PI>7"], 60)
    run, value = run_study(tmp_path, frame, models={"ridge": {}}), frame["fines <=75"].median()
    options = run.solve("ucs >= -1e6", fix=[f"fines <=75={value}", "soil=PI<=7"])
    assert (set(options["fines <=75"]), set(options["soil"])) == ({value}, {"PI<=7"})
