"""report.xlsx, read by openpyxl and recalculated by LibreOffice."""

import re
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from reports import AWKWARD
from studies import command, lab_table, run_study

from geoml.report.bounds_table import bounds_table
from geoml.report.page import Chapter
from geoml.report.report_data import ReportData
from geoml.report.workbook import workbook

OFFICE = shutil.which("soffice")
BOUNDS = {"90 % interval, lower": "lower", "90 % interval, upper": "upper", "Design value (5 %)": "design"}


def header_of(sheet, first):
    """The number of the row that starts with `first`, and its columns by heading."""
    row = next(row for row in sheet.iter_rows() if row[0].value == first)
    return row[0].row, {cell.value: cell.column for cell in row}


def test_numbers_are_numbers_at_full_precision_and_shaded_by_rate(trees):
    book = openpyxl.load_workbook(trees.path / "report.xlsx")
    assert {"By class", "Model factor", "Shapley", "Tree rules", "Held out", "Worst"} <= set(book.sheetnames)
    assert all("SYNTHETIC" in sheet["A1"].value for sheet in book)
    sheet, board = book["Leaderboard"], trees.table("leaderboard").set_index("model")
    line, columns = header_of(sheet, "Model")
    cells = {
        sheet.cell(at, 1).value: sheet.cell(at, columns["cv*: RMSE (kPa)"])
        for at in range(line + 1, line + 4)
    }
    assert {model: cell.value for model, cell in cells.items()} == pytest.approx(
        dict(board["cv_rmse"]), rel=1e-14
    )
    redness = [cells[model].fill.fgColor.rgb[2:4] for model in board["cv_rmse"].sort_values().index]
    assert redness == sorted(set(redness))


def test_only_the_calculator_has_formulas_and_names_are_as_typed(awkward):
    book = openpyxl.load_workbook(awkward.path / "report.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    formulas = [cell for cell in cells if cell.data_type == "f"]
    assert {cell.parent.title for cell in formulas} == {"Calculator"}
    assert all(cell.value.startswith("=IF(AND(") for cell in formulas)
    assert {*AWKWARD, "=S&0", "<r>&</r>", "007", "=law $x$"} <= {
        cell.value for cell in cells if cell.data_type == "s"
    }


def fed(source, target, first, rows):
    """A copy with these rows typed in. Saving it drops the values that geoml stored with the formulas."""
    book = openpyxl.load_workbook(source)
    line, columns = header_of(book["Calculator"], first)
    for at, row in enumerate(rows.to_dict("records"), line + 1):
        for name in row.keys() & columns.keys():
            book["Calculator"].cell(at, columns[name]).value = row[name]
    book.save(target)


def results(file, first):
    sheet = openpyxl.load_workbook(file, data_only=True)["Calculator"]
    line, columns = header_of(sheet, first)
    return pd.DataFrame(
        {
            name: [cell.value for (cell,) in sheet.iter_rows(line + 1, None, at, at)]
            for name, at in columns.items()
        }
    )


@pytest.mark.skipif(not OFFICE, reason="needs LibreOffice")
def test_recalculated_formulas_equal_predict(awkward, tmp_path):
    models = {
        "equation": {"params": {"form": "power"}},
        "curve": {"params": {"formula": "-cement^2 * a + b * exp(-water / 30) + c"}},
    }
    blended = run_study(tmp_path, models=models, ensemble="stacking")
    (tmp_path / "source.xlsx").write_bytes(workbook([Chapter(ReportData(blended), {})]))
    wide = lab_table().assign(ucs=lambda table: np.exp(table["ucs"] / 40))
    logged = run_study(
        tmp_path / "log",
        wide,
        {"limits": [1, 5e7]},
        models={"equation": {}, "curve": {"params": {"formula": "a * cement^b"}}},
        ensemble="mean",
    )
    assert logged.spec.dataset.scale == "log"
    (tmp_path / "logged.xlsx").write_bytes(workbook([Chapter(ReportData(logged), {})]))
    extremes = lab_table(8, seed=9).assign(cement=[0.1, 3, 4, 5, 6, 7, 8, 40])
    odd_rows = pd.DataFrame(np.random.default_rng(0).uniform(3, 8, (8, 4)), columns=AWKWARD)
    odd_rows["_土 type"], odd_rows.loc[7, "σ′v"] = ["_clay", "<b>sand"] * 4, 25
    odd_rows.loc[5, "_土 type"] = "peat"
    cases = {
        "odd.xlsx": (awkward, awkward.path / "report.xlsx", AWKWARD[0], odd_rows),
        "log.xlsx": (logged, tmp_path / "logged.xlsx", "cement", extremes),
        "blend.xlsx": (blended, tmp_path / "source.xlsx", "cement", lab_table(8, seed=9)),
    }
    for name, (_, source, first, rows) in cases.items():
        fed(source, tmp_path / name, first, rows)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    line = [OFFICE, profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", *cases]
    subprocess.run(line, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    for name, (run, _, first, rows) in cases.items():
        found = results(tmp_path / "out" / name, first).rename(
            columns=lambda c: str(c).removesuffix(" (selected)")
        )
        for model in set(run.models.predictors) - {"../../tree"}:
            assert list(found[model][:8]) == pytest.approx(
                list(run.predict(rows, model=model)["predicted"]), rel=1e-10
            )
            assert found[model][8:].replace("", None).isna().all()
        bounded = found[:8].query("`Inside the training ranges` == 'yes'")
        assert found[list(BOUNDS)].drop(bounded.index).replace("", None).isna().all(axis=None)
        leader = found.columns[list(found.columns).index(next(iter(BOUNDS))) - 1]
        table = bounds_table(ReportData(run), leader)
        for heading, values in table.bounds.items():
            expected = np.interp(bounded[leader].to_numpy(float), table.predicted, values)
            assert list(bounded[heading]) == pytest.approx(list(expected))
    assert list(results(tmp_path / "out" / "odd.xlsx", AWKWARD[0])["Inside the training ranges"][5:8]) == [
        "NO",
        "yes",
        "NO",
    ]


def test_a_viewer_that_does_not_calculate_shows_the_right_values(curves):
    found = results(curves.path / "report.xlsx", "RMR").head(5)
    expected = curves.predict(found[["RMR"]])["predicted"]
    assert list(found[f"{curves.models.selected} (selected)"]) == pytest.approx(list(expected))


def calculator_of(run, folder):
    (folder / "book.xlsx").write_bytes(workbook([Chapter(ReportData(run), {})]))
    sheet = openpyxl.load_workbook(folder / "book.xlsx")["Calculator"]
    return " ".join(cell.value for cell in sheet["A"] if cell.data_type == "s")


@pytest.mark.filterwarnings("ignore:The bounds are Student")
@pytest.mark.parametrize("rows", [12, 80])
def test_the_bounds_of_a_line_are_those_of_predict(rows, tmp_path):
    """From 12 rows they are Student's, and from 80 those of the ranks."""
    frame = lab_table(rows)[["cement", "ucs"]]
    run = run_study(tmp_path, frame, models={"curve": {"params": {"formula": "linear"}}}, split={"test": 0})
    words = calculator_of(run, tmp_path)
    assert "This is the selected model, a fitted curve" in words and "cautious" not in words
    found = results(tmp_path / "book.xlsx", "cement").head(5)
    expected = run.predict(found[["cement"]], design=0.05)
    for heading, column in BOUNDS.items():
        assert list(found[heading]) == pytest.approx(list(expected[column]), rel=1e-3)


def test_bounds_that_a_cell_cannot_follow_are_cautious(tmp_path):
    frame = lab_table(400)[["cement", "water"]]
    scatter = np.where(frame["water"] > 33, 60, 5) * np.random.default_rng(0).normal(size=400)
    frame["ucs"] = 300 + 40 * frame["cement"] + scatter
    models = {"curve": {"params": {"formula": "a * cement + b * water + c"}}}
    run = run_study(tmp_path, frame, models=models, split={"test": 0})
    assert "They are cautious" in calculator_of(run, tmp_path)
    table = bounds_table(ReportData(run), "curve")
    expected = run.predict(frame.drop(columns="ucs"), design=0.05)
    design = np.interp(expected["predicted"], table.predicted, table.bounds["Design value (5 %)"])
    margins = (expected["predicted"] - design) / (expected["predicted"] - expected["design"])
    assert margins.min() == pytest.approx(1, abs=1e-3)


def test_the_calculator_says_when_it_is_not_the_selected_model(tmp_path):
    models = {"ridge": {}, "curve": {"params": {"formula": "a * water + b"}}}
    run = run_study(tmp_path, models=models)
    words = calculator_of(run, tmp_path)
    stated = re.search(r"not the selected model.* is ([\d.]+)\. .* a linear regression, is ([\d.]+)\.", words)
    errors = run.table("leaderboard").set_index("model")["test_rmse"]
    assert list(map(float, stated.groups())) == pytest.approx([errors["curve"], errors["ridge"]], rel=5e-3)


def test_predict_writes_a_workbook_of_numbers_and_plain_text(trees, tmp_path):
    rows = lab_table(3).drop(columns="ucs").assign(note=["=1+1", "<r>x</r>", None])
    rows.to_csv(tmp_path / "new.csv", index=False)
    done = command("predict", trees.path, "new.csv", "--output", "out.xlsx", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    found = pd.read_excel(tmp_path / "out.xlsx", engine="openpyxl")
    assert list(found["predicted"]) == pytest.approx(list(trees.predict(rows)["predicted"]), rel=1e-14)
    assert list(found["note"].fillna("")) == ["=1+1", "<r>x</r>", ""]
    assert found["outside_domain"].dtype == bool
