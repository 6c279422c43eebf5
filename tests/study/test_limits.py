"""Settings that are each within their limits, and together too much, are refused before any fit."""

import pytest
from studies import lab_table, write_study

from geoml.errors import UserError
from geoml.study.fitting.planning import split_batches
from geoml.study.prepare import prepare

GRID = {"cart": {"grid": {"max_depth": list(range(1, 31)), "min_leaf": list(range(1, 101))}}}
CURVES = {"curve": {"grid": {"formula": [f"a*cement^{power}" for power in range(30)]}}}


def sites(count):
    frame = lab_table(2 * count)
    frame.insert(0, "site", [f"S{row // 2}" for row in range(2 * count)])
    return frame


def test_five_thousand_groups_cannot_each_be_left_out(tmp_path):
    spec = write_study(tmp_path, sites(5000), {"group": "site"}, split={"outer": "groups"})
    with pytest.raises(UserError, match=r"the limit is 1,000\. Set split\.outer: 10"):
        prepare(spec)


def test_many_outer_folds_are_fitted_a_few_at_a_time(tmp_path):
    study = prepare(write_study(tmp_path, sites(200), {"group": "site"}, split={"outer": "groups"}))
    sizes = [len(batch) for batch in split_batches(study)]
    assert sum(sizes) == 201 and max(sizes) == 11


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"split": {"outer": 50, "repeats": 100}}, "5,000 times"),
        ({"split": {"outer": 50}, "models": GRID}, "918,000 fits"),
        ({"optimizer": {"name": "pso", "population": 10_000, "repeats": 1000}}, "is 10,000,000"),
        ({"optimizer": {"name": "pso", "iterations": 1_000_000, "repeats": 1000}}, "evaluations; the limit"),
        ({"ensemble": {"optimizer": {"name": "js", "population": 10_000, "repeats": 10}}}, "is 100,000"),
        ({"optimizer": {"name": "pso", "repeats": 1000}, "models": CURVES}, "30,000 searches"),
    ],
)
def test_products_of_limits_are_refused(tmp_path, spec, message):
    with pytest.raises(UserError, match=message):
        prepare(write_study(tmp_path, **spec))


def test_many_candidates_on_a_long_table_are_refused(tmp_path):
    with pytest.raises(UserError, match="x rows is 216,000,000"):
        prepare(write_study(tmp_path, lab_table(12_000), models=GRID))
