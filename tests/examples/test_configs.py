"""The example studies, and the optimizers on their problems, from the spec to the run's tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.optimize import curve_fit

import geoml
from geoml.optimizers import ALGORITHMS

ROOT = Path(__file__).parents[2]
CONFIGS, DATA = ROOT / "configs", ROOT / "data"
REAL_CURVES = sorted((ROOT.parent / "shared" / "data" / "curves").glob("*.csv"))
FORMS = ["linear", "power", "exponential", "quadratic", "logarithmic"]
METAHEURISTICS = [name for name in ALGORITHMS if name not in ("auto", "random")]
PAPER_BUDGETS = {"sa": {"evaluations": 2000, "tolerance": 1e-4}}  # those of PSO and GWO are their defaults


@pytest.fixture
def run(tmp_path):
    """Runs a spec, and gives a reader of its tables."""

    def run(spec):
        geoml.run(spec, out=tmp_path, jobs=1, report=False)
        return lambda name: pd.read_csv(next(tmp_path.glob(f"*/tables/{name}.csv")))

    return run


def least_rmse(x, y):
    def polynomial(t, degree):
        return np.polyval(np.polyfit(t, y, degree), t)

    def growth(t):
        def form(z, a, b):
            return a * np.exp(b * z)

        z = (t - t.mean()) / t.std()
        return form(z, *curve_fit(form, z, y, (y.mean(), 0))[0])

    fits = [polynomial(x, 1), growth(np.log(x)), growth(x), polynomial(x, 2), polynomial(np.log(x), 1)]
    return {form: np.sqrt(np.mean((fit - y) ** 2)) for form, fit in zip(FORMS, fits, strict=True)}


def gaps_to_least_squares(run, path, budgets):
    table = pd.read_csv(path)
    x, y = table.columns[-2:]
    models = {
        name: {
            "kind": "curve",
            "grid": {"formula": FORMS},
            "optimizer": {"name": name, "fallback": False, **budgets.get(name, {})},
        }
        for name in METAHEURISTICS
    }
    dataset = {"path": str(path), "target": y, "features": [x]}
    candidates = run({"dataset": dataset, "split": {"test": 0, "folds": 0}, "models": models})("candidates")
    least = least_rmse(table[x].to_numpy(float), table[y].to_numpy(float))
    forms = candidates.params.map(lambda params: yaml.safe_load(params)["formula"])
    assert len(candidates) == len(FORMS) * len(METAHEURISTICS)
    return (candidates.train_rmse / forms.map(least) - 1).groupby(candidates.model)


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_config_credits_its_table_and_owns_up_to_a_synthetic_one(path):
    dataset = yaml.safe_load(path.read_text(encoding="utf-8"))["dataset"]
    assert (CONFIGS / dataset["path"]).resolve().parent == DATA.resolve()
    assert ("synthetic" in dataset["path"]) == dataset.get("synthetic", False)
    credits = ["Synthetic"] if dataset.get("synthetic") else ["CC BY 4.0", "MIT licence"]
    assert any(credit in dataset["source"] for credit in credits)


def test_the_grout_study(run):
    table = run(CONFIGS / "grout_wae_js.yaml")
    candidates = table("candidates")
    assert candidates.model.value_counts().to_dict() == {"cart": 7, "rf": 12, "mlp": 15, "gff": 15, "br": 15}
    assert candidates.frm.notna().all()
    (search,) = table("optimizers").itertuples()
    assert (search.optimizer, search.evaluations, search.fallback) == ("js", 85 * 1001, False)
    assert search.gap < 1e-4
    assert table("predictions").query("part == 'test'").row.nunique() == 73


def test_the_papers_procedure_rates_the_same_candidates_on_the_test_rows(run):
    ours, theirs = (
        yaml.safe_load(path.read_text(encoding="utf-8"))
        for path in sorted(CONFIGS.glob("grout*"), reverse=True)
    )
    assert {label: {"grid": entry["grid"]} for label, entry in ours["models"].items()} == theirs["models"]
    candidates = run(CONFIGS / "grout_paper_procedure.yaml")("candidates")
    rates = [f"{part}_{metric}_rate" for part in ("train", "test") for metric in ("r2", "rmse", "vaf")]
    assert (candidates[rates].sum(axis=1) == candidates.frm).all()


def test_the_gsi_study_finds_no_difference_between_its_optimizers(run):
    table = run(CONFIGS / "gsi_rmr_curves.yaml")
    assert table("optimizer_summary").share_reached.tolist() == [1] * 15
    assert table("optimizer_tests").differ.tolist() == [False] * 20
    assert table("leaderboard").set_index("model").frm[["PSO", "SA", "GWO"]].nunique() == 1
    pairs = pd.read_csv(DATA / "gsi_synthetic.csv")
    hoek = table("leaderboard").set_index("model").loc["Hoek 1995"]
    assert hoek.train_wmape == pytest.approx((pairs.RMR - 5 - pairs.GSI).abs().sum() / pairs.GSI.sum())


def test_tuning_improves_on_plain_naive_bayes_in_the_soil_study(run):
    table = run(CONFIGS / "soil_nb_hybrids.yaml")
    searches = table("optimizers").set_index("model")
    assert searches.optimizer.to_dict() == {"NBDA": "daoa", "NBSA": "sao", "naive_bayes": "auto"}
    assert (searches.objective < table("leaderboard").set_index("model").cv_rmse["NB"]).all()


@pytest.mark.parametrize("path", [DATA / "gsi_synthetic.csv", *REAL_CURVES], ids=lambda path: path.stem)
def test_every_metaheuristic_reaches_least_squares_by_its_own_search(run, path):
    gaps = gaps_to_least_squares(run, path, PAPER_BUDGETS)
    assert gaps.max().max() < 1e-3 and gaps.min().min() > -1e-6


def test_a_hundred_evaluations_fall_short(run):
    starved = {name: {"evaluations": 100} for name in METAHEURISTICS}
    assert gaps_to_least_squares(run, DATA / "gsi_synthetic.csv", starved).max().min() > 1e-3


def test_the_paper_on_concrete_gives_all_its_tables_on_a_small_budget(run):
    for library in ("xgboost", "lightgbm", "catboost"):
        pytest.importorskip(library)
    spec = yaml.safe_load((CONFIGS / "concrete_paper.yaml").read_text(encoding="utf-8"))
    spec["dataset"]["path"] = str(DATA / "concrete.csv")
    for entry in spec["models"].values():
        if entry["kind"] != "ridge":
            entry["params"] = {"iterations" if entry["kind"] == "catboost" else "n_estimators": 10}
        if "optimizer" in entry:
            entry["optimizer"] |= {"population": 4, "iterations": 1}
    table = run(spec)
    assert len(table("model_tests")) == 21
    assert table("ablation").set_index("left_out").rmse.idxmax() == "age"
    assert table("learning_curve").rows.is_monotonic_increasing
