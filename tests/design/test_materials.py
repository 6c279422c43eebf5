"""Searches on a few synthetic soils, judged by the laboratory's true law."""

import numpy as np
import pandas as pd
import pytest
from cemented_soils import CementedSoils
from studies import run_study

from geoml.design.sweep import sweep
from geoml.evaluation.power_laws import find_power_laws

pytestmark = pytest.mark.filterwarnings("ignore:.*describe a material")

MIX = ["cement", "compaction", "index"]
AT_28_DAYS = {"minimize": "cement", "fix": ["age=28"]}


def study(folder, laboratory, soil, model="gp"):
    """The run, and a strength that half of its specimens reach."""
    table = laboratory.table()[[*soil, *MIX, "age", "qu"]]
    dataset = {"features": [*soil, *MIX, "age"], "group": [*soil, *MIX], "synthetic": True}
    run = run_study(folder, table, dataset, models={model: {}}, split={"test": 0})
    return run, round(table.query("age == 28")["qu"].median())


@pytest.fixture(scope="module")
def soils(tmp_path_factory):
    laboratory = CementedSoils(seed=0)
    return laboratory, *study(tmp_path_factory.mktemp("soils"), laboratory, ["LL", "fines"])


@pytest.mark.parametrize(
    ("soil", "dose_power"), [(["LL", "fines"], 0.28), (["soil"], 1.0)], ids=["described", "named"]
)
def test_every_option_can_be_made_and_truly_passes(tmp_path, soil, dose_power):
    laboratory = CementedSoils(seed=0, dose_power=dose_power)
    run, strength = study(tmp_path, laboratory, soil)
    options = run.solve(at_least=strength, **AT_28_DAYS)
    np.testing.assert_allclose(options["index"], laboratory.index(options), rtol=0.05)
    assert laboratory.chance(options, strength).min() > 0.9
    tested = laboratory.table().query("age == 28")
    assert options["cost"][0] <= tested["cement"][laboratory.chance(tested, strength) > 0.999].min()


def test_suggestions_and_charts_keep_the_index_true(soils):
    laboratory, run, strength = soils
    chart = sweep(run, "cement", y="compaction", fixes=["age=28"]).table()
    assert chart["cement"].nunique() > 20
    for mixes in (run.suggest(f"qu >= {strength}", count=2, **AT_28_DAYS), chart):
        np.testing.assert_allclose(mixes["index"], laboratory.index(mixes), rtol=0.06)


def test_the_answer_says_what_it_chose_and_prints_what_it_judged(soils, geoml_command):
    laboratory, run, strength = soils
    question = ["solve", run, "--at-least", strength, "--minimize", "cement", "--fix", "age=28"]
    outcome = geoml_command(*question, "--options", 2)
    assert "LL and fines seem to describe a material, and the search chose among the 6" in outcome.said
    assert "also chose LL, fines and compaction." in outcome.said
    options = outcome.table
    assert options["index"].equals(options["index"].round(1))  # the table has 15 digits
    np.testing.assert_allclose(run.predict(options.iloc[:, :6])["predicted"], options["predicted"])
    fixed = geoml_command(*question, "--fix", f"LL={laboratory.soils['LL'][1]}", "--options", 1)
    assert fixed.table["fines"][0] == laboratory.soils["fines"][1]
    assert "describe a material" not in fixed.said
    assert "also chose compaction." in fixed.said


def test_a_suggestion_says_where_it_leaves_a_soils_own_tests(soils):
    laboratory, run, _ = soils
    batch = run.suggest(fix=[f"LL={laboratory.soils['LL'][2]}", "cement=1", "compaction=0.95"], count=1)
    assert "These figures are rough" in batch["reason"][0]
    assert "cement 1 was not tested with this material, which has 5" in batch["reason"][0]


def test_an_equation_that_reads_no_soil_property_still_flags_a_new_soil(tmp_path):
    table = CementedSoils(seed=0).table()[["LL", "fines", "cement", "age"]]
    table["qu"] = 100 * table["cement"] + 10 * table["age"]
    run = run_study(tmp_path, table, {"group": []}, models={"equation": {}}, split={"test": 0})
    assert run.models.domain_of("equation").unused == (0, 1)
    answer = run.predict(pd.concat([table[:1], table[:1].assign(LL=table["LL"].mean())]))
    assert answer["outside_domain"].tolist() == [False, True]
    assert answer["lower"].nunique() == 1


@pytest.mark.parametrize("seed", range(20))
def test_inputs_that_merely_go_together_have_no_law(seed):
    rng = np.random.default_rng(seed)
    mixes = rng.lognormal(0, 0.3, (rng.integers(4, 40), 4))
    mixes[:, 1] = mixes[:, 0] * rng.lognormal(0, 0.1, len(mixes))
    V = np.array([[*mix, age] for mix in mixes for age in (3, 7, 28)])
    assert not find_power_laws(V, range(5), [])
