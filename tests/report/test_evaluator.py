"""The contract of the browser's evaluator: it gives what `predict` gives, for every type of record."""

import re
import warnings
from dataclasses import fields, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from calculators import assert_same_answers, opened, rows_to_try
from studies import lab_table, run_study

import geoml
from geoml import records
from geoml.formula.operators import OPERATORS
from geoml.models import KINDS
from geoml.predictors import import_all
from geoml.predictors.kernel import _TWICE_NU
from geoml.predictors.network import TRANSFERS
from geoml.report.browser.page import known_tags, saved_models, script

# A new record type or field fails these tests until the evaluator has it, or it is listed here.
NOT_FOR_PREDICTING = {"alternative", "fit", "matrix", "outcome", "search_record", "task_result"}
TAKEN_APART_IN_PYTHON = {"models", "sites"}
NEEDS_PYTHON = {"plugin"}
UNREAD_FIELDS = {
    "coefficient_covariance": {"group_leverages"},
    "column": {"trend", "display"},
    "scale": {"logarithm"},
    "schema": {"join", "series", "counts_once"},
    "trees": {"depth"},
    "wiring": {"inputs"},
}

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
    models = {name: {"kind": "gp", "params": {"kernel": name}} for name in ("rbf", *_TWICE_NU)}
    return run_study(folder, lab_table(30), models=models, split=TWO_FOLDS)


def trends(folder):
    models = {"gp": {}, "gbm": {"params": FEW_TREES}}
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


def format_1(_):
    return geoml.load(Path(__file__).parents[1] / "runs/formats/1/run")


STUDIES = [
    every_kind, long_table, kernels, trends, few_rows, derived, mixes, sites, skewed, updated, constant,
    several_targets, format_1,
]  # fmt: skip


@pytest.fixture(scope="module")
def run_of(tmp_path_factory):
    @cache
    def run_of(study):
        with warnings.catch_warnings(action="ignore"):
            return study(tmp_path_factory.mktemp(study.__name__))

    return run_of


def with_each_model_selected(run):
    if run.has_several:
        yield run
        return
    models = run.study_models
    for label in models.predictors:
        run.study_models = replace(models, selected=label)
        yield run
    run.study_models = models


@pytest.mark.parametrize("study", STUDIES)
def test_every_model_answers_as_predict_does(run_of, study, browser, tmp_path):
    with opened(browser) as page:
        for run in with_each_model_selected(run_of(study)):
            assert_same_answers(page, run, tmp_path)


def test_a_column_may_be_absent_and_a_derived_one_may_be_given(run_of, browser, tmp_path):
    without_water = rows_to_try(run_of(sites)).drop(columns=["water", "Site"])
    given = pd.DataFrame({"all": [20.0, 35], "ratio": [3.0, 5], "soil": ["clay", "Sand"]})
    with opened(browser) as page:
        assert_same_answers(page, run_of(sites), tmp_path, without_water)
        assert_same_answers(page, run_of(derived), tmp_path, given)


def test_those_studies_hold_every_type_of_record(run_of):
    def tags_in(value):
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        own = {value.get("type")} if isinstance(value, dict) else set()
        return own.union(*map(tags_in, items))

    tested = set()
    for run in map(run_of, STUDIES):
        for each in with_each_model_selected(run):
            tested |= tags_in(saved_models(list(each.targets.values()))["record"])
    assert known_tags() - tested == set()


def record_types():
    import_all()
    return {tag: kind for tag, kind in records._TYPES.items() if kind.__module__.startswith("geoml.")}


def test_every_type_of_record_has_a_twin():
    assert record_types().keys() - NOT_FOR_PREDICTING - TAKEN_APART_IN_PYTHON - NEEDS_PYTHON == known_tags()


def test_the_script_reads_every_field():
    read = set(re.findall(r"\.(\w+)", script()))
    for tag in known_tags():
        assert {field.name for field in fields(record_types()[tag])} - read <= UNREAD_FIELDS.get(
            tag, set()
        ), tag


@pytest.mark.parametrize(
    ("table", "names"), [("OPERATORS", OPERATORS), ("TRANSFERS", TRANSFERS), ("KERNELS", ["rbf", *_TWICE_NU])]
)
def test_the_script_has_every_function_that_a_record_can_name(table, names):
    body = re.search(rf"const {table} = {{(.*?)\n}};", script(), re.DOTALL)[1]
    assert set(re.findall(r'^  "?([^\s":(}]+)"?[:(]', body, re.MULTILINE)) == set(names)
