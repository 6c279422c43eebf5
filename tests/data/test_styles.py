"""What a cell shows is what it says, in every kind of workbook."""

import shutil
import subprocess

import pytest
import xlsxwriter
from data.tables import inputs, load, refusal, save, values

from geoml.data.parsing.cells import Quantity
from geoml.data.readers.styles import CellStyle, shown


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (1234.5, "#,##0.00", 1234.5),
        (1234.5, '0.0," MPa"', Quantity(1.2345, "MPa")),
        (2.5e6, "0.0,,", 2.5),
        (0.07, "0.0%", Quantity(7, "%")),
        (12.0, '0"%"', Quantity(12, "%")),
        (12.0, "0\\ \\d", Quantity(12, "d")),
        (5.0, 'General" kPa"', Quantity(5, "kPa")),
        (0.5, '[<1]0.0" h";0" d"', Quantity(0.5, "h")),
        (7.0, '[<1]0.0" h";0" d"', Quantity(7, "d")),
        (-3.0, '_($* #,##0.00_);[Red]_($* \\(#,##0.00\\);_($* "-"??_);_(@_)', -3),
        (3.0, "[$€-407]\\ #,##0.00", 3),
        (2e-9, "0.00E+00", 2e-9),
        (0.5, '"<"0.0', "<0.5"),
        (2.0, '0.0"×10⁻⁶"', "2×10⁻⁶"),
        (4.0, '0"*"', "4*"),
        (0.2, '[<0.5]"<0.5";0.0', "<0.5"),
        (0.7, '[<0.5]"<0.5";0.0', 0.7),
        (0.0, '0.0;-0.0;"NP"', "NP"),
        (0.0, '0.0;-0.0;"–"', 0),
        (3.0, "@", 3),
    ],
)
def test_number_formats(value, number_format, expected):
    assert shown(value, CellStyle(number_format)) == expected


@pytest.fixture(scope="module")
def workbooks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("styles")
    with xlsxwriter.Workbook(folder / "lab.xlsx") as book:
        sheet = book.add_worksheet()
        raised, struck = book.add_format({"font_script": 1}), book.add_format({"font_strikeout": True})
        formats = [book.add_format({"num_format": code}) for code in ('0" d"', '0.0," MPa"', "[h]:mm")]
        sheet.write_row(0, 0, ["Sample", "age", "E", "set", "k", "noted", "w", "UCS"])
        for row, numbers in enumerate(
            [(7, 1500, 0.25), (28, 2100, 1.5), (14, 900, 0.5), (90, 3300, 0.125)] * 2, 1
        ):
            sheet.write_row(row, 0, [f"S{row}", 0, 0, 0, 0, row * 3 % 7, 20 + row * 5 % 9, 100 + row**3])
            for column, (number, style) in enumerate(zip(numbers, formats, strict=True), 1):
                sheet.write(row, column, number, style)
            sheet.write_rich_string(row, 4, f"{row}×10", raised, "-6")
        sheet.write_rich_string("F3", "10", raised, "1")
        sheet.write_rich_string("H2", struck, "450", " 460")
        sheet.write("G4", 26, struck)
        sheet.write("A9", "S8", struck)
    for suffix in ("xls", "ods") if shutil.which("soffice") else ():
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        line = ["soffice", profile, "--headless", "--convert-to", suffix, "lab.xlsx"]
        subprocess.run(line, cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_formats_and_fonts(suffix, workbooks):
    path = workbooks / f"lab.{suffix}"
    if not path.exists():
        pytest.skip("LibreOffice makes this workbook")
    assert 'cell F3: "10¹"' in refusal(path, features=["noted"])
    assert 'cell G4: "26 (struck through)"' in refusal(path, features=["w"])
    table = load(path, features=["age", "E", "set", "k"], group=[])
    assert [column.unit for column in table.schema.inputs] == ["d", "MPa", "h", None]
    assert table.X[:2].tolist() == [[7, 1.5, 6, 1e-6], [28, 2.1, 36, 2e-6]]
    assert (table.y[0], len(table.y)) == (460, 7)


@pytest.mark.parametrize(
    ("header", "expected"),
    [("set (h:mm)", [1.5, 0.75, 2.25]), ("set (min:s)", [1.5, 0.75, 2.25]), ("set (s)", [90, 45, 135])],
)
def test_typed_durations(header, expected, tmp_path):
    table = load(save(tmp_path, f"{header},x,UCS\n1:30,4,5\n0:45,1,7\n2:15,9,3\n"))
    assert values(table, header) == expected


def test_a_time_of_day_is_no_duration(tmp_path):
    assert inputs(load(save(tmp_path, "started,x,UCS\n9:30,4,5\n10:45,1,7\n14:15,9,3\n"))) == ["x"]


def test_aligned_columns_with_names_of_several_words(tmp_path):
    text = """\
Site: North quay
Depth   Cone resistance   Soil type    UCS
  0.5              1.25   soft clay     31
  1.0                     silt          47
  1.5             12.50                 22
  2.0              3.75   stiff clay    58
End of sounding
"""
    features = ["Depth", "Cone resistance", "Soil type"]
    table = load(save(tmp_path, text), features=features, categorical="Soil type", missing="zero")
    assert values(table, "Cone resistance") == [1.25, 0, 12.5, 3.75]
    assert table.frame["Soil type"].tolist() == ["soft clay", "silt", "(blank)", "stiff clay"]
    assert table.y.tolist() == [31, 47, 22, 58]


def test_rows_that_are_short_and_out_of_line_are_refused(tmp_path):
    assert "fewer cells" in refusal(save(tmp_path, "a b UCS\n1.25 7 31\n3 47\n10.5 12 22\n2 3 58\n"))


def test_a_ruled_line_under_the_header_is_no_row(tmp_path):
    rule = "----  ---  -----\n"
    text = f"w     LL   UCS\n{rule}21.5  40   310.5\n30.1  55   250.0\n25.4  47   281.2\n{rule}"
    assert load(save(tmp_path, text, "lab.txt")).y.tolist() == [310.5, 250, 281.2]


def test_a_line_of_symbols_is_not_taken_for_the_units_under_it(tmp_path):
    text = "Water,Limit,Density,UCS\nw,LL,bulk,\n%,%,Mg/m3,kPa\n21,40,1.9,310\n30,55,1.7,250\n25,47,1.8,281\n"
    schema = load(save(tmp_path, text)).schema
    assert [column.unit for column in (*schema.inputs, schema.target)] == ["%", "%", "Mg/m3", "kPa"]
