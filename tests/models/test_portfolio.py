"""`models: auto` on awkward tables, and the weights of its blend."""

import numpy as np
import pandas as pd
import pytest
from studies import lab_table, run_study

from geoml.models import kind_named
from geoml.models.base import Shape
from geoml.models.portfolio import SHRINK, portfolio
from geoml.models.preprocessing import Transform
from geoml.optimizers.weights import exact_weights
from geoml.study.selection.blend_weights import error_gram


def run_auto(folder, frame):
    run = run_study(folder, frame, models="auto", split={"test": 0})
    assert set(run.table("candidates")["status"]) == {"ok"}
    return run, run.table("leaderboard").set_index("model").loc["ensemble"]


@pytest.mark.parametrize("rows", [20, 300, 5000, 1_000_000])
@pytest.mark.parametrize("columns", [1, 30, 2000])
def test_every_entry_is_valid_and_the_equation_is_always_there(rows, columns):
    entries = portfolio(Shape(rows, columns))
    assert entries.pop("equation")["kind"] == "equation"
    for entry in entries.values():
        kind_named(entry["kind"]).Params(**entry["params"])
        assert Transform(**entry["transform"]).nonnegative


@pytest.mark.parametrize(("rows", "columns"), [(3, 1), (8, 30), (15, 1)])
def test_a_very_short_table_gets_valid_formulas_alone(rows, columns):
    entries = portfolio(Shape(rows, columns))
    assert "line" in entries
    for entry in entries.values():
        assert entry["kind"] in ("curve", "equation")
        kind_named(entry["kind"]).Params(**entry["params"])


AWKWARD = {
    "twelve rows": lambda table: table.head(12).drop(columns="soil"),
    "one input": lambda table: table[["cement", "ucs"]],
    "a constant and a category seen once": lambda table: table.assign(
        soil=["peat"] + ["clay"] * 29, water=3.0
    ),
    "negative targets": lambda table: table.assign(ucs=table["ucs"] - 400),
    "tiny units": lambda table: table.assign(ucs=table["ucs"] * 1e-14, cement=table["cement"] * 1e12),
}


@pytest.mark.parametrize("change", AWKWARD)
def test_awkward_tables_get_a_sound_model(tmp_path, change):
    assert run_auto(tmp_path, AWKWARD[change](lab_table(30)))[1]["cv_r2"] > 0.8


def test_nothing_negative_is_predicted_for_a_target_that_never_is(tmp_path):
    table = lab_table(30)
    run, _ = run_auto(tmp_path, table.assign(ucs=(table["ucs"] - 250).clip(lower=0)))
    assert run.predict(table.assign(cement=np.linspace(-20, 2, 30), water=90))["predicted"].min() >= 0


def test_more_inputs_than_rows_of_pure_noise_do_not_look_like_a_model(tmp_path):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 81))).add_prefix("x")
    assert run_auto(tmp_path, noise)[1]["cv_r2"] < 0.1


def test_without_shrinking_the_gram_gives_the_blends_mean_squared_error():
    errors, weights = np.random.default_rng(0).normal(size=(20, 3)), np.array([0.2, 0.5, 0.3])
    assert weights @ error_gram(errors, np.arange(20), 0) @ weights == pytest.approx(
        np.mean((errors @ weights) ** 2)
    )


def test_shrinking_spreads_weight_over_good_members_by_the_number_of_blocks():
    rng = np.random.default_rng(0)
    errors = rng.normal(size=(40, 1)) + rng.normal(size=(40, 4)) * [0.1, 0.1, 0.1, 10]
    plain, many, few = (
        exact_weights(error_gram(errors, np.arange(40) // size, shrink))
        for size, shrink in ((1, 0), (1, SHRINK), (8, SHRINK))
    )
    assert np.ptp(plain[:3]) > np.ptp(many[:3]) > np.ptp(few[:3])
    assert exact_weights(error_gram(errors, np.arange(40), SHRINK))[3] < 0.01


def test_a_row_that_every_member_misses_does_not_decide_the_weights():
    errors = np.random.default_rng(0).normal(size=(100, 2)) * [1, 4]
    errors[0] -= 300
    assert exact_weights(error_gram(errors, np.arange(100), SHRINK))[0] > 0.9


def test_a_row_that_one_member_misses_counts_against_it():
    errors = np.random.default_rng(0).normal(size=(100, 2))
    errors[0] = 300, 1
    assert exact_weights(error_gram(errors, np.arange(100), SHRINK))[0] < 0.01


@pytest.mark.parametrize("size", [0, 1e-15])
def test_an_exact_member_takes_all_the_weight(size):
    errors = np.random.default_rng(0).normal(size=(20, 3)) * [1, size, 1]
    assert exact_weights(error_gram(errors, np.arange(20), SHRINK))[1] == pytest.approx(1)
