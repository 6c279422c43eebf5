import zipfile

import openpyxl
import pytest
import xlsxwriter
from data.tables import FILES, assert_copy_reads_back, load, refusal, save, values

from geoml.data.readers import workbook

ROWS = [["x", "UCS"], [1, 5], [4, 7], [2, 3]]


def book(folder, **sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
    made.save(folder / "lab.xlsx")
    return folder / "lab.xlsx"


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_cells_are_read_as_the_user_sees_them(suffix, tmp_path):
    path = FILES / f"formats.{suffix}"
    assert 'sheet Results, cell G6: "#DIV/0!"' in refusal(path)
    table = load(path, features=["Cement", "Water", "Double"])
    assert values(table, "Cement") == [7, 7, 7, 12.5, 12.5, 12.5]
    assert table.schema.inputs[0].unit == "%"
    assert values(table, "Water") == [20, 20, 24, 31, 18, 27]
    assert values(table, "Double") == [40, 40, 48, 62, 36, 54]
    assert table.frame["Cast"][0] == "2024-01-01"
    assert table.excluded[0].reason == "dates"
    assert_copy_reads_back(table, tmp_path)


def test_a_workbook_is_known_by_its_content(tmp_path):
    path = save(tmp_path, (FILES / "formats.xlsx").read_bytes(), "LAB.XLS")
    assert values(load(path, features=["Cement"]), "Cement")[0] == 7


def test_the_sheet_is_the_one_with_the_target(tmp_path):
    path = book(tmp_path, Cover=[["UCS"]], Other=[["a", "b"], [1, 2]], Hidden=ROWS[:3], Results=ROWS)
    assert load(path).y.tolist() == [5, 7, 3]
    assert "Did you mean Results?" in refusal(path, sheet="Result")
    path = book(tmp_path, First=ROWS, Second=[*ROWS, [9, 9]])
    assert all(part in refusal(path) for part in ("First, Second", "dataset.sheet"))
    assert len(load(path, sheet="second").y) == 4


def test_a_formula_never_calculated_is_no_blank(tmp_path):
    path = book(tmp_path, Results=[*ROWS, [3, "=A5*2"]])
    assert "cell B5: a formula in the column UCS has never been calculated" in refusal(path)


def test_nor_are_last_rows_that_hold_nothing_else(tmp_path):
    path = book(tmp_path, Results=[*ROWS, ["=A4+1", "=B4+1", "=1"], ["=A5+1", "=B5+1", "=1"]])
    assert "cells B5, B6: a formula in the column UCS" in refusal(path)
    path = book(tmp_path, Results=[["x", "UCS"], *[["=Raw!A1", "=Raw!B1"]] * 3])
    assert "cells B2, B3, B4: a formula in the column UCS" in refusal(path)


def test_nor_is_it_the_zero_that_stands_in_for_it(tmp_path):
    def written(results):
        with xlsxwriter.Workbook(tmp_path / "lab.xlsx") as made:
            sheet = made.add_worksheet()
            for row, cells in enumerate(ROWS):
                sheet.write_row(row, 0, cells)
            for row, result in enumerate(results, 2):
                sheet.write_formula(f"A{row}", f"=B{row}-5", None, result)
        return tmp_path / "lab.xlsx"

    assert "cells A2, A3" in refusal(written([0, 0]))
    assert values(load(written([0, 2])), "x") == [0, 2, 2]


def test_formatting_down_to_the_last_row_adds_no_rows(tmp_path):
    made = openpyxl.load_workbook(book(tmp_path, Results=ROWS))
    made["Results"]["XFD1048576"].number_format = "0%"
    made.save(tmp_path / "lab.xlsx")
    assert load(tmp_path / "lab.xlsx").file_rows.tolist() == [2, 3, 4]


def test_a_workbook_that_unpacks_too_large_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1_000_000)
    path = book(tmp_path, Results=ROWS)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 2_000_000)
    assert "unpacks to 2 MB" in refusal(path)


def test_misnamed_files(tmp_path):
    assert load(save(tmp_path, "x,UCS\n1,2\n4,3\n2,5\n", "lab.xls")).y.tolist() == [2, 3, 5]
    assert len(load(save(tmp_path, (FILES / "formats.xlsx").read_bytes()), features=["Cement"]).y) == 6
