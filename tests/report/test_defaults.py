"""What the report says of groups, of a logarithmic scale, and of runs with few or no held-out rows."""

import re

import numpy as np
import pandas as pd
import pytest
from reports import Page, figure_text, figures_of, layout_faults, reported

from geoml.report.report_data import ReportData
from geoml.report.tables.specimens import held_out

LINE = {"line": {"kind": "curve", "params": {"formula": "a + b * x"}}}


@pytest.fixture(scope="module")
def decades(tmp_path_factory):
    """Synthetic: twelve sites, two inputs that move together, and a target that spans six decades."""
    rng = np.random.default_rng(0)
    depth = rng.uniform(2, 16, 60)
    frame = pd.DataFrame({"site": [f"S{row % 12}" for row in range(60)], "depth": depth})
    frame["stress"] = 10 * depth + rng.normal(0, 3, 60)
    frame["k"] = np.exp(depth - 12 + rng.normal(0, 0.3, 60))
    law = {"kind": "curve", "params": {"formula": "exp(a + b * depth + c * stress / 10)"}}
    dataset = {"target": "k", "group": "site", "scale": "log"}
    return reported(tmp_path_factory.mktemp("decades"), frame, dataset, models={"law": law}, split=None)


def test_the_opening_gives_a_factor_the_question_and_the_tied_terms(decades):
    opening = Page(decades).text.partition("Statistics of the data")[0]
    factor = re.search(r"within a factor of (\d+\.\d+)", opening)[1]
    assert float(factor) == pytest.approx(np.exp(decades.headline.rmse), rel=0.04)
    assert "all 60 rows" in opening and "on sites never tested" in opening
    assert "says nothing by itself: depth and stress" in opening
    assert "Model factor" not in opening


def test_small_predictions_keep_their_digits_beside_large_ones(decades):
    (table,) = held_out(ReportData(decades))
    column = [heading.key for heading in table.headings].index("predicted")
    shown = [float(row[column].text) for row in table.rows(60)]
    np.testing.assert_allclose(shown, table.frame["predicted"], rtol=6e-4)


def test_logarithmic_axes_are_not_crowded(decades):
    assert [fault for drawn in figures_of(decades) for fault in layout_faults(drawn)] == []


def test_six_rows_and_none_held_out_claim_students_intervals_and_no_importance(tmp_path):
    frame = pd.DataFrame({"x": [1.0, 2, 3, 4, 5, 6], "y": [12.1, 13.8, 16.3, 17.9, 20.4, 21.7]})
    run = reported(tmp_path, frame, models=LINE, split={"test": 0, "folds": 0})
    text = Page(run).text
    assert "Student's" in text and "conformal" not in text
    assert "there is no permutation importance" in text and "Breiman" not in text
    assert "Permutation" not in figure_text(run.path / "figures" / "sensitivity.svg")


def test_the_opening_says_what_a_sites_tests_rest_on_and_that_no_equation_was_found(tmp_path):
    """Synthetic: the site alone sets the result, and three of the ten sites have many rows."""
    rng = np.random.default_rng(0)
    site = np.repeat(range(10), [12] * 3 + [3] * 7)
    frame = pd.DataFrame({"site": [f"S{number}" for number in site], "x": rng.uniform(1, 2, len(site))})
    frame["y"] = 10 + rng.normal(size=10)[site] + rng.normal(0, 0.2, len(site))
    models = {"multilevel": {"params": {"ntree": 4}}, "equation": {}}
    run = reported(tmp_path, frame, {"site": "site"}, models=models, ensemble="weighted", split={"folds": 2})
    text = Page(run).text
    assert "At the 3 sites with rows enough" in text
    plain_mean = re.search(r"with no model, gives (\d+\.\d+)", text)[1]
    tried = run.table("site_tests").set_index("tests")
    assert float(plain_mean) == pytest.approx(tried["site_mean_rmse"][5], rel=0.01)
    assert "No equation was found" in text
