"""The contract of the browser's evaluator: it gives what `predict` gives, for every type of record."""

import re
import warnings
from dataclasses import fields, replace
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
import record_studies
from calculators import assert_same_answers, opened, rows_to_try
from record_studies import derived, sites

import geoml
from geoml import records
from geoml.formula.operators import OPERATORS
from geoml.predictors import import_all
from geoml.predictors.kernel import TWICE_NU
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


def format_1(_):
    return geoml.load(Path(__file__).parents[1] / "runs/formats/1/run")


STUDIES = [*record_studies.STUDIES, format_1]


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
    ("table", "names"), [("OPERATORS", OPERATORS), ("TRANSFERS", TRANSFERS), ("KERNELS", ["rbf", *TWICE_NU])]
)
def test_the_script_has_every_function_that_a_record_can_name(table, names):
    body = re.search(rf"const {table} = {{(.*?)\n}};", script(), re.DOTALL)[1]
    assert set(re.findall(r'^  "?([^\s":(}]+)"?[:(]', body, re.MULTILINE)) == set(names)
