"""Opening calculator.html in Chromium, and comparing its answers with those of `predict`."""

import json
import warnings
from contextlib import contextmanager
from functools import cache

import numpy as np
import pandas as pd

from geoml.errors import UserError
from geoml.report.browser.page import calculator_page
from geoml.report.report_data import ReportData

TOLERANCE = 1e-6
SETTINGS = [
    {"level": 0.9, "design": 0.05},
    {"level": 0.995, "design": 0.7},
    {"level": 0.5, "design": 0.01, "design_of": "mean"},
]
# As JSON both ways, which is many times quicker than Playwright's own passing of objects.
PREDICT = """([rows, settings]) => {
    try { return JSON.stringify(geoml.predict(JSON.parse(rows), settings)) }
    catch (error) { return JSON.stringify(error.message) }
}"""

_report_data = cache(ReportData)


@contextmanager
def opened(browser, **options):
    """A page that must log nothing, and ask for nothing but its own file."""
    page = browser.new_page(offline=True, **options)
    events = []
    for name in ("console", "pageerror", "dialog", "requestfailed"):
        page.on(name, lambda event: events.append(str(event)))
    page.on("request", lambda made: made.url.startswith(("file:", "data:")) or events.append(made.url))
    try:
        yield page
    finally:
        page.close()
        assert events == []


def rows_to_try(run, count=20):
    """Tested rows, new combinations of tested values, values beyond them, and cells that are wrong."""
    rng = np.random.default_rng(0)
    own = next(iter(run.targets.values()))
    schema = own.study_models.schema
    names = [column.name for column in (*schema.inputs, *schema.sources) if not column.formula]
    data = own.data()[[*names, schema.site] if schema.site else names or [schema.target.name]]
    tested = data.sample(count, replace=True, random_state=0)
    mixed = pd.DataFrame({name: rng.choice(data[name].to_numpy(), 2 * count) for name in data})
    numeric = data.select_dtypes("number").columns
    stretched = tested.astype(dict.fromkeys(numeric, float))
    stretched[numeric] *= rng.choice([1, 1, 1, 0.97, 1.1, 3, 0, -1], (count, len(numeric)))
    wrong = tested.head(6).astype(object)
    for row, cell in enumerate([np.nan, np.nan, "unheard of", -999.25, "#N/A", "dry"]):
        wrong.iloc[row, row % wrong.shape[1]] = cell
    return pd.concat([tested, mixed, stretched, wrong], ignore_index=True)


def assert_same_answers(page, run, folder, rows=None):
    """Returns the largest relative difference."""
    own = list(run.targets.values())
    file = folder / "calculator.html"
    file.write_bytes(calculator_page(own, list(map(_report_data, own))))
    page.goto(file.as_uri())
    rows = rows_to_try(run) if rows is None else rows
    text = rows.to_json(orient="records", double_precision=10)
    rows = pd.DataFrame(json.loads(text))
    answers = [json.loads(page.evaluate(PREDICT, [text, settings])) for settings in SETTINGS]
    return max(_difference(found, run, rows, each) for found, each in zip(answers, SETTINGS, strict=True))


def _difference(answers, run, rows, settings):
    try:
        with warnings.catch_warnings(action="ignore"):
            expected = run.predict(rows, **settings)
    except UserError as error:
        assert answers == str(error)
        return 0
    assert isinstance(answers, list), answers
    found = pd.DataFrame(answers)
    assert list(found) == list(expected)
    worst = 0
    for name in expected.columns[rows.shape[1] :]:
        where = f"{name} of {[each.study_models.selected for each in run.targets.values()]}, {settings}"
        if not name.startswith(("predicted", "lower", "upper", "design")):
            cells = [[None if pd.isna(cell) else cell for cell in each[name]] for each in (found, expected)]
            assert cells[0] == cells[1], where
            continue
        ours, theirs = (each[name].to_numpy(float, na_value=np.nan) for each in (found, expected))
        theirs = np.where(np.isinf(theirs), np.nan, theirs)  # as JSON has it
        # A bound may pass through 0, where only the column's usual size can measure a difference.
        finite = np.isfinite(theirs)
        floor = np.median(np.abs(theirs[finite])) if finite.any() else 0
        np.testing.assert_allclose(ours, theirs, rtol=TOLERANCE, atol=TOLERANCE * floor, err_msg=where)
        sizes = np.abs(theirs[finite]) + floor
        worst = max(worst, (np.abs(ours - theirs)[finite] / np.where(sizes, sizes, 1)).max(initial=0))
    return worst
