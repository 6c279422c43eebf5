"""Tables laid out as printed lab forms, in several languages."""

import numpy as np
import pytest
from data.tables import assert_copy_reads_back, inputs, load, refusal, save, values

from geoml.data.parsing.names import Header
from geoml.data.parsing.numbers import parse_number

DATA = np.random.default_rng(3).uniform([12, 1500, 2, 300], [40, 2100, 9, 4000], (20, 4)).round(1)
HEADER, UNITS = "Sample,w,density,cement,UCS", ",%,kg/m3,%,kPa"
ROWS = [f"P{index},{','.join(map(str, row))}" for index, row in enumerate(DATA)]


def summary(label, statistic):
    return ",".join([label, *(f"{value:.2f}" for value in statistic(DATA, axis=0))])


def saved(folder, *lines):
    return save(folder, "\n".join(lines))


@pytest.mark.parametrize(
    "lines",
    [
        [*ROWS, summary("Mittelwert", np.mean), summary("Standardabweichung", np.std), "Anzahl,20,20,20,20"],
        [*ROWS, summary("Najmniej", np.min), summary("Najwięcej", np.max), summary("Średnia", np.mean)],
        [*ROWS, "", summary("", np.mean), summary("", np.std)],
        [*ROWS, "Tested by,JD,Checked by,AB,Approved"],
        ["1,2,3,4,5", *ROWS],
        ["(1),(2),(3),(4),(5)", UNITS, *ROWS],
        [",wn,ρ,C,qu", UNITS, *ROWS],
        [UNITS, *ROWS[:9], HEADER, UNITS, *ROWS[9:]],
        [*ROWS, "P30,,,,0", "P31,,,,0"],
        [row.replace(",", ",'", 1) for row in ROWS],
    ],
)
def test_only_the_specimens_are_read(lines, tmp_path):
    table = load(saved(tmp_path, HEADER, *lines), missing="median")
    assert inputs(table) == ["w", "density", "cement"]
    assert np.array_equal(np.column_stack([table.X, table.y]), DATA)
    assert_copy_reads_back(table, tmp_path)


def test_specimens_added_below_the_average_are_kept(tmp_path):
    path = saved(tmp_path, HEADER, *ROWS, summary("Average", np.mean), "P20,,1800,4,950", "P21,25,1700,5,700")
    assert load(path, missing="median").y[-2:].tolist() == [950, 700]


def test_two_last_rows_near_the_centre_are_specimens(tmp_path):
    ratings = [41, 44, 46, 47, 49, 53, 55, 58, 61, 66, 52, 51]
    assert len(load(saved(tmp_path, "RMR,UCS", *(f"{x},{x - 5}" for x in ratings))).y) == 12


def test_a_second_page_in_other_units_is_refused(tmp_path):
    path = saved(tmp_path, HEADER, UNITS, *ROWS[:9], HEADER, UNITS.replace("kPa", "MPa"), *ROWS[9:])
    assert '"MPa" in the numeric column UCS' in refusal(path)


def test_a_decimal_point_typed_for_thousands_is_refused(tmp_path):
    path = save(tmp_path, "w,UCS\n12.5,535\n20.1,1.234\n14,870\n31,2.05\n18,640\n")
    assert 'cell B3: "1.234" in the column UCS could be 1.234 or 1234' in refusal(path)
    assert load(path, decimal="point").y[1] == 1.234


def test_columns_between_spaces_never_slip(tmp_path):
    rows = ["1.5  210  30", "2.5  330  32", "4.0  515  28"]
    table = load(saved(tmp_path, "Depth (m)  UCS (kPa)  w (%)", *rows))
    assert (table.y.tolist(), values(table, "w (%)")) == ([210, 330, 515], [30, 32, 28])
    assert "fewer cells" in refusal(saved(tmp_path, "Mean depth  UCS  w", *rows), missing="median")
    assert "row 5: fewer cells" in refusal(
        saved(tmp_path, "z  UCS  w", *rows, "     120  35"), missing="zero"
    )
    assert len(load(saved(tmp_path, "z  UCS  w", *rows, "5  120  NA"), missing="zero").y) == 4


@pytest.mark.parametrize(
    ("name", "stem", "unit"),
    [
        ("UCS/kPa", "UCS", "kPa"),
        ("密度/(kg/m3)", "密度", "kg/m3"),
        ("Rc, кПа", "Rc", "кПа"),
        ("L/D", "L/D", None),
        ("qt/Pa", "qt/Pa", None),
        ("kN/mm", "kN/mm", None),
    ],
)
def test_units_in_headers(name, stem, unit):
    assert (Header(name).stem, Header(name).unit) == (stem, unit)


def test_powers_of_ten():
    assert [parse_number(text).value for text in ("1.5x10-6", "2,5 × 10⁻³", "3*10^2")] == [
        1.5e-6,
        2.5e-3,
        300,
    ]
    assert parse_number("5x100") is None
