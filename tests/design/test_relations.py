import numpy as np
import pandas as pd
import pytest
from studies import run_study

from geoml.design.bands import find_bands
from geoml.evaluation.relations import find_relations, written_decimals


def found(columns, decimals):
    V = np.column_stack(
        [np.round(values, places) for values, places in zip(columns.values(), decimals, strict=True)]
    )
    relations = find_relations(V, range(len(columns)), 10.0 ** -np.array(decimals))
    names = list(columns)
    return sorted(("".join(sorted(names[index] for index in each.columns)), each) for each in relations)


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_shares_and_a_difference_are_found_through_their_rounding(seed, decimals):
    rng = np.random.default_rng(seed)
    a, b, c = 100 * rng.dirichlet([4, 3, 2], 60).T
    liquid, plastic, other = rng.uniform(40, 90, 60), rng.uniform(15, 35, 60), rng.uniform(0, 50, 60)
    columns = {"a": a, "b": b, "c": c, "L": liquid, "P": plastic, "I": liquid - plastic, "z": other}
    (limits, difference), (shares, total) = found(columns, [decimals] * 7)
    assert (limits, shares) == ("ILP", "abc")
    assert (total.weights.tolist(), total.total) == ([1, 1, 1], 100)
    assert (np.abs(difference.weights).tolist(), difference.total) == ([1, 1, 1], 0)


def test_a_ratio_is_found():
    water, cement = np.random.default_rng(0).uniform([150, 250], [220, 500], (80, 2)).T
    ((names, ratio),) = found({"w": water, "c": cement, "r": water / cement}, [0, 0, 2])
    assert (names, ratio.product, ratio.total) == ("crw", True, 0)


def test_a_total_may_also_be_part_of_a_ratio():
    cement, slag, water = np.random.default_rng(0).uniform([150, 0, 130], [500, 300, 220], (80, 3)).T.round()
    binder = cement + slag
    columns = {"c": cement, "s": slag, "b": binder, "w": water, "r": water / binder}
    assert [names for names, _ in found(columns, [0, 0, 0, 0, 2])] == ["bcs", "brw"]


@pytest.mark.parametrize("seed", range(10))
def test_a_dozen_rows_of_a_dozen_inputs_show_their_sum_and_ratio_and_no_other(seed):
    rng = np.random.default_rng(seed)
    cement, ash, slag, water = rng.uniform([150, 0, 0, 130], [450, 200, 300, 220], (12, 4)).T.round()
    binder = cement + ash + slag
    columns = {"c": cement, "a": ash, "s": slag, "b": binder, "w": water, "r": water / binder}
    columns |= {name: rng.uniform(600, 1200, 12) for name in "tuvxyz"}
    assert [names for names, _ in found(columns, [0] * 5 + [2] + [0] * 6)] == ["abcs", "brw"]


def admixed(rows=60):
    """An admixture in kg and in per cent of the binder. A third of the mixes have none."""
    rng = np.random.default_rng(0)
    binder = rng.uniform(250, 600, rows).round()
    share = rng.uniform(0.1, 2, rows).round(2) * (np.arange(rows) % 3 > 0)
    density = rng.choice([1.0, 1.05], rows)
    return {"b": binder, "k": (binder * share * density / 100).round(2), "p": share}


@pytest.mark.parametrize("rows", [9, 60])
def test_a_dose_in_two_units_is_found_though_it_is_often_zero(rows):
    ((names, relation),) = found(admixed(rows), [0, 2, 2])
    assert names == "bkp"
    kept = np.abs(relation.miss(np.array([[400, 0, 0], [400, 4.1, 1], [400, 0, 1], [400, 6, 1]]))) < 0.2
    assert kept.tolist() == [True, True, False, False]


def test_two_additions_that_merely_come_together_have_no_relation():
    columns = admixed()
    columns["k"] = np.random.default_rng(1).uniform(1, 9, 60) * (columns["p"] > 0)
    assert not found(columns, [0, 2, 2])


@pytest.mark.parametrize("effect", [8, -8])
def test_a_proposed_mix_has_one_dose_in_both_units(tmp_path, effect):
    table = pd.DataFrame(admixed())
    table["y"] = 20 + table["b"] / 10 + effect * table["p"] + np.random.default_rng(2).normal(0, 1, 60)
    run = run_study(tmp_path, table, {"features": list("bkp")}, models={"ridge": {}}, split={"test": 0})
    for mixes in (run.solve("y >= 60", minimize="b"), run.suggest("y >= 60", minimize="b", count=2)):
        assert len(mixes)
        assert np.allclose(mixes["k"], 1.025 * mixes["b"] * mixes["p"] / 100, rtol=0.02, atol=0.04)


def test_a_code_does_not_pass_for_a_rounded_term_of_a_loose_sum():
    rng = np.random.default_rng(0)
    source = rng.integers(0, 2, 80)
    binder = rng.uniform(250, 900, 80)
    sand = 2500 - binder - 140 * source + rng.uniform(-30, 30, 80)
    assert not found({"b": binder, "c": source, "s": sand}, [0, 0, 0])


@pytest.mark.parametrize("seed", range(5))
def test_a_mistyped_mix_at_several_ages_adds_no_term_to_a_sum(seed):
    rng = np.random.default_rng(seed)
    cement, slag, water = rng.uniform([150, 0, 130], [900, 600, 220], (100, 3)).T.round()
    binder = cement + slag
    binder[water.argmax()] += 130
    mixes = {"b": binder, "c": cement, "s": slag, "w": water}
    columns = {name: values.repeat(5) for name, values in mixes.items()} | {"t": [1, 3, 7, 14, 28] * 100}
    assert [names for names, _ in found(columns, [0] * 5)] == ["bcs"]


def test_a_rare_addition_keeps_its_decimals():
    assert written_decimals(np.array([[0.0] * 97 + [0.86, 1.33, 1.39]]).T).tolist() == [2]


def test_a_change_of_unit_is_found_despite_a_typing_error():
    psi = np.random.default_rng(0).uniform(100, 900, 80)
    kpa = 6.895 * psi + np.eye(80)[3] * 200
    ((_, relation),) = found({"k": kpa, "p": psi}, [0, 1])
    assert relation.text(["k", "p"]) in ("k - 6.895 p = 0", "p - 0.145 k = 0")


@pytest.mark.parametrize("rows", [6, 12, 40, 300])
def test_unrelated_coarse_or_merely_correlated_columns_have_no_relation(rows):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        first = rng.normal(50, 10, rows)
        columns = {"a": first, "b": first + rng.normal(0, 1, rows), "c": rng.uniform(1, 9, rows)}
        columns |= {name: rng.integers(1, 4, rows) for name in "de"}
        assert not found(columns, [2, 2, 1, 0, 0])


def test_a_band_holds_the_rows_and_only_in_their_thin_direction():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(200, 3))
    X[:, 1] = 1 - X[:, 0] + rng.uniform(-0.05, 0.05, 200)
    bands = find_bands(X)
    assert not bands.excess(X).any()
    assert (bands.excess(np.array([[0.5, 0.6, 0.5], [0, 1, 1]])) > 0).tolist() == [True, False]
