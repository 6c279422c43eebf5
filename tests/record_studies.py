"""Small synthetic studies that between them save every type of record."""

import numpy as np
import pandas as pd
import pytest
from studies import lab_table, run_study

from geoml.models import KINDS
from geoml.predictors.kernel import TWICE_NU

FEW_TREES = {"ntree": 4}
SMALL_NETWORK = {"hidden": [3, 2], "epochs": 5}
EVERY_KIND = {
    **{kind: {"params": FEW_TREES} for kind in ("rf", "extra_trees", "multilevel", "gbm")},
    **{kind: {"params": {"n_estimators": 4}} for kind in ("xgboost", "lightgbm", "catboost")},
    "mlp": {"params": SMALL_NETWORK | {"transfer": "logsig"}},
    "gff": {"params": SMALL_NETWORK | {"transfer": "radbas"}},
    "br": {"params": SMALL_NETWORK},
    "cart": {"params": {"max_depth": 4}},
    "curve": {"params": {"formula": "a*cement^b - c*water"}},
    **{kind: {} for kind in ("bernoulli_nb", "naive_bayes", "equation", "gp", "ridge", "svr", "knn")},
}
EVERY_OPERATOR = (
    "exp(-cement/9) + ln(water) * log10(water) - sqrt(abs(cement))^3 + floor(water) + sin(cement)"
    " + cos(pi*water) + tan(atan(cement)) + tanh(cement/9) + min(cement, 5, water) + max(cement, 7)"
    ' + (soil == "Clay" or cement < 4) + (soil != "silt" and not cement >= 9) + (water <= 20) + (water > 30)'
)
TWO_FOLDS = {"folds": 2}


def every_kind(folder):
    for booster in ("xgboost", "lightgbm", "catboost"):
        pytest.importorskip(booster)
    assert EVERY_KIND.keys() == KINDS.keys()
    return run_study(folder, lab_table(50), models=EVERY_KIND, split=TWO_FOLDS)


def long_table(folder):
    """Rows enough for thirds in the calibration, and for the knots of naive Bayes."""
    frame = lab_table(280)
    frame["ucs"] *= np.exp(np.random.default_rng(0).normal(0, 0.2, 280))
    frame["ucs"] = frame["ucs"].clip(upper=700)
    models = {"naive_bayes": {}, "ridge": {}, "knn": {"grid": {"weights": ["distance"]}}}
    ensemble = {"method": "stacking"}
    return run_study(folder, frame, {"scale": "log", "limits": [0, 700]}, models=models, ensemble=ensemble)


def kernels(folder):
    models = {name: {"kind": "gp", "params": {"kernel": name}} for name in ("rbf", *TWICE_NU)}
    return run_study(folder, lab_table(30), models=models, split=TWO_FOLDS)


def trends(folder):
    models = {"gp": {}, "gbm": {"params": FEW_TREES, "transform": {"detrend": True}}}
    return run_study(folder, lab_table(40), {"trends": {"cement": "rises"}}, models=models, split=TWO_FOLDS)


def few_rows(folder):
    """Student's bounds, a published relation's, and none at all for a tree."""
    models = {
        "line": {"kind": "curve", "params": {"formula": "a + b*cement + c*water"}},
        "power": {"kind": "curve", "params": {"formula": "a*cement^b", "loss": "log"}},
        "published": {"kind": "curve", "params": {"formula": "50*cement"}},
        "cart": {"params": {"max_depth": 2}},
    }
    frame = lab_table(14).drop(columns="soil")
    return run_study(folder, frame, {"trends": {"cement": "rises"}}, models=models, split={"test": 0})


def derived(folder):
    frame = lab_table(40).astype({"water": object})
    frame.loc[:3, "water"] = "dry"
    frame.loc[4:6, ["cement", "soil"]] = np.nan
    dataset = {
        "derive": {"all": EVERY_OPERATOR, "ratio": "water / cement", "wet": "ratio > 4"},
        "features": ["all", "ratio", "wet", "soil"],
        "categorical": ["wet"],
        "replace": {"water": {"dry": 15, -1: 16}},
        "missing": {"cement": "median", "soil": "median", "water": "zero"},
    }
    return run_study(folder, frame, dataset, models={"ridge": {}}, split=TWO_FOLDS)


def mixes(folder):
    """Few groups, and a rule of the domain of each type."""
    rng = np.random.default_rng(0)
    count = 150
    material = rng.integers(0, 4, count)
    addition = rng.integers(0, 3, count)
    binder = rng.uniform(200, 600, count).round()
    frame = pd.DataFrame(
        {
            "batch": np.arange(count) % 12,
            "binder": binder,
            "water": (binder * rng.uniform(0.4, 0.5, count)).round(),
            "LL": np.array([31.0, 45, 52, 70])[material],
            "fines": np.array([80.0, 55, 95, 62])[material],
            "ash": (addition == 1) * rng.uniform(10, 90, count).round(),
            "slag": (addition == 2) * rng.uniform(10, 90, count).round(),
            "curing": np.where(binder > 400, "steam", "moist"),
        }
    )
    frame["voids"] = (frame["fines"] * rng.uniform(95, 105, count) / binder).round(2)
    frame["fc"] = (binder / 10 + frame["LL"] / 5 + rng.normal(0, 2, count)).round(1)
    models = {"ridge": {}, "curve": {"params": {"formula": "a + b*binder"}}}
    return run_study(folder, frame, {"group": "batch"}, models=models, split=TWO_FOLDS)


def site_table():
    rng = np.random.default_rng(0)
    frame = lab_table(96)
    frame["ucs"] *= np.exp(rng.normal(0, 0.3, 12)).repeat(8)
    frame[["cement", "water"]] = frame[["cement", "water"]].mask(rng.random((96, 2)) < 0.15)
    frame.insert(0, "Site", [f"S{row // 8}" for row in range(96)])
    return frame


def sites(folder):
    models = {"multilevel": {"params": FEW_TREES}, "ridge": {}}
    return run_study(folder, site_table(), {"site": "Site", "missing": "model"}, models=models, split=None)


def skewed(folder):
    """Scattered logarithms and an input that spans decades, which limit the growth of an interval."""
    frame = lab_table(40)
    frame["cement"] = np.exp(frame["cement"] / 2).round(2)
    frame["ucs"] *= np.exp(np.random.default_rng(0).normal(0, 0.7, 40))
    return run_study(folder, frame, {"scale": "log"}, models={"ridge": {}, "cart": {}}, split=TWO_FOLDS)


def updated(folder):
    first = run_study(folder, lab_table(40), {"scale": "log"}, models={"ridge": {}}, split=TWO_FOLDS)
    return first.update(lab_table(6, seed=1).eval("ucs = ucs * 1.3"))


def constant(folder):
    models = {"curve": {"params": {"formula": "a"}}}
    return run_study(folder, lab_table(9), {"features": []}, models=models, split={"test": 0})


def several_targets(folder):
    frame = lab_table(40).eval("slump = water / 2 + (cement * 7) % 3")
    dataset = {"target": ["ucs", "slump"], "synthetic": True}
    return run_study(folder, frame, dataset, models={"ridge": {}}, split=TWO_FOLDS)


STUDIES = [
    every_kind, long_table, kernels, trends, few_rows, derived, mixes, sites, skewed, updated, constant,
    several_targets,
]  # fmt: skip
