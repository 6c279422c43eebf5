"""The bounds of a published relation, on synthetic clays whose strength is 0.22 of a stress."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from studies import run_study

pytestmark = pytest.mark.filterwarnings(
    "ignore:The prediction is the published", "ignore:The bounds are Student"
)
AT = pd.DataFrame({"stress": [25.0, 100, 600]})


def clays(rows, seed=0):
    rng = np.random.default_rng(seed)
    stress = np.exp(rng.uniform(3, 7, rows)).round(1)
    return pd.DataFrame({"stress": stress, "su": (0.22 * stress * rng.lognormal(0, 0.3, rows)).round(2)})


def published(folder, table, scale="linear", **formulas):
    models = {name: {"kind": "curve", "params": {"formula": text}} for name, text in formulas.items()}
    return run_study(folder, table, {"scale": scale, "group": []}, models=models, split={"test": 0})


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_few_rows_give_students_bound_on_the_ratios(scale, tmp_path):
    table = clays(8)
    run = published(tmp_path, table, scale, high="0.5*stress")
    ratios = np.log(table.su / (0.5 * table.stress))
    with pytest.warns(UserWarning, match=f"times its model factor, {np.exp(ratios.mean()):.3f}"):
        found = run.predict(AT, design=0.05)
    fractile = ratios.mean() - stats.t.ppf(0.95, 7) * ratios.std() * np.sqrt(1 + 1 / 8)
    assert list(found.predicted) == pytest.approx(list(0.5 * AT.stress))
    assert list(found.design) == pytest.approx(list(0.5 * AT.stress * np.exp(fractile)))


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_a_bias_costs_nothing_and_soft_clays_keep_a_design_value(scale, tmp_path):
    run = published(tmp_path, clays(150), scale, low="0.1*stress", high="0.5*stress")
    low, high = (run.predict(AT, design=0.05, model=name).design for name in ("low", "high"))
    assert list(low) == pytest.approx(list(high))
    assert list(high) == pytest.approx(list(0.22 * AT.stress * np.exp(-1.645 * 0.3)), rel=0.15)


def test_scatter_that_grows_with_the_stress_is_followed_whatever_the_bias(tmp_path):
    table = clays(400)
    spread = 0.1 * (np.log(table.stress) - 2.5)
    table["su"] = 0.22 * table.stress * np.random.default_rng(1).lognormal(0, spread)
    run = published(tmp_path, table, low="0.02*stress", high="2*stress")
    low, high = (run.predict(AT, design=0.05, model=name).design for name in ("low", "high"))
    assert list(low) == pytest.approx(list(high))
    assert (high / AT.stress).is_monotonic_decreasing


def test_solve_does_not_charge_for_the_bias_again(tmp_path):
    run = published(tmp_path, clays(60), high="0.5*stress")
    with pytest.warns(UserWarning, match="published relation"):
        options = run.solve(at_least=30, minimize="stress")
    assert list(options.bound) == pytest.approx(list(run.predict(options[["stress"]], design=0.05).design))
    assert options.bound[0] == pytest.approx(30, rel=0.01)


def test_a_row_where_the_relation_gives_nothing_does_not_undo_the_factor(tmp_path):
    table = clays(8)
    surface = pd.DataFrame({"stress": [0.0], "su": [2.0]})
    runs = [published(tmp_path, each, high="0.5*stress") for each in (table, pd.concat([surface, table]))]
    assert runs[1].predict(surface[["stress"]]).upper.isna().all()
    without, with_surface = (run.predict(AT, design=0.05).design for run in runs)
    assert list(with_surface) == pytest.approx(list(without))


@pytest.mark.parametrize(("result_shift", "relation_shift"), [(-30, 0), (100, -30)])
def test_without_ratios_the_correction_is_the_mean_error(result_shift, relation_shift, tmp_path):
    table = clays(8)
    table["su"] += result_shift
    run = published(tmp_path, table, plain=f"0.22*stress + {relation_shift}")
    with pytest.warns(UserWarning, match="plus its mean error"):
        found = run.predict(AT, design=0.05)
    errors = table.su - np.maximum(0.22 * table.stress + relation_shift, 0)
    fractile = errors.mean() - stats.t.ppf(0.95, 7) * errors.std() * np.sqrt(1 + 1 / 8)
    assert list(found.design) == pytest.approx(list(found.predicted + fractile))
