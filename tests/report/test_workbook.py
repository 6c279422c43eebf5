"""report.xlsx, read by openpyxl and recalculated by LibreOffice."""

import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from reports import AWKWARD
from studies import lab_table, run_study

from geoml.report.page import Chapter
from geoml.report.report_data import ReportData
from geoml.report.workbook import workbook

OFFICE = shutil.which("soffice")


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
    assert list(results(tmp_path / "out" / "odd.xlsx", AWKWARD[0])["Inside the training ranges"][5:8]) == [
        "NO",
        "yes",
        "NO",
    ]


def test_a_viewer_that_does_not_calculate_shows_the_right_values(curves):
    found = results(curves.path / "report.xlsx", "RMR").head(5)
    expected = curves.predict(found[["RMR"]])["predicted"]
    assert list(found[f"{curves.models.selected} (selected)"]) == pytest.approx(list(expected))
