import pytest
from data.tables import assert_copy_reads_back, load, refusal, save, values


def column(folder, cells, other=(1, 5, 2, 9), delimiter=";", header="x"):
    quoted = [f'"{cell}"' if delimiter in cell else cell for cell in cells]
    rows = [(header, "UCS"), *zip(quoted, map(str, other), strict=False)]
    return save(folder, "\n".join(map(delimiter.join, rows)))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "2,25", "-0,125"], [1.5, 2.25, -0.125]),
        (["1.234,5", "2.000", "17"], [1234.5, 2000, 17]),
        (["1,234.5", "2,000", "17"], [1234.5, 2000, 17]),
        (["1.234.567", "2.000", "17"], [1234567, 2000, 17]),
        (["1 234", "2\u202f000,5", "1'700"], [1234, 2000.5, 1700]),
        (["1,23,456", "2,000", "17"], [123456, 2000, 17]),
        (["1,234", "0,875", "2,125"], [1.234, 0.875, 2.125]),
        (["−1.5", "+2", "1.5E-3"], [-1.5, 2, 0.0015]),
        (["12%", "7,5 %", "9"], [12, 7.5, 9]),
        (["１２", " 7 ", "010"], [12, 7, 10]),
        (["7 days", "28 d", "14"], [7, 28, 14]),
    ],
)
def test_ways_of_typing_a_number(cells, expected, tmp_path):
    table = load(column(tmp_path, cells))
    assert values(table, "x") == expected
    assert_copy_reads_back(table, tmp_path)


@pytest.mark.parametrize(
    "cell", ["1,2,3", "12 34", "1_000", "inf", "1e999", "10²", "1\x002", "5-10", "(5)", "0x1F"]
)
def test_what_is_nearly_a_number_is_refused(cell, tmp_path):
    assert "cell A3" in refusal(column(tmp_path, ["1.5", cell, "2.5", "4"]))


@pytest.mark.parametrize(("delimiter", "mark"), [(";", "."), (";", ","), ("\t", "."), (",", ",")])
def test_a_number_with_two_readings_waits_for_the_decimal_mark(delimiter, mark, tmp_path):
    path = column(tmp_path, [f"1{mark}234", f"2{mark}500", f"3{mark}125"], delimiter=delimiter)
    message = refusal(path)
    assert all(part in message for part in ("A2", "A3", "1.234 or 1234", "dataset.decimal"))
    as_decimal, as_thousands = ("point", "comma") if mark == "." else ("comma", "point")
    assert values(load(path, decimal=as_thousands), "x")[:2] == [1234, 2500]
    table = load(path, decimal=as_decimal)
    assert values(table, "x")[:2] == [1.234, 2.5]
    assert_copy_reads_back(table, tmp_path)


def test_other_columns_settle_the_decimal_mark(tmp_path):
    cells = ["1.234", "2.500", "3.125"]
    assert values(load(column(tmp_path, cells, other=("1,5", 2, 3))), "x") == [1234, 2500, 3125]
    assert values(load(column(tmp_path, cells, other=("1.5", 2, 3))), "x") == [1.234, 2.5, 3.125]
    assert values(load(column(tmp_path, cells, delimiter=",")), "x") == [1.234, 2.5, 3.125]


def test_numbered_specimens_do_not_make_decimal_commas_thousands(tmp_path):
    path = save(tmp_path, "Sample;density;UCS\n1.1;1,834;5\n1.2;1,902;7\n2.1;2,011;4\n")
    assert "dataset.decimal" in refusal(path)


def test_evidence_far_down_the_file_counts(tmp_path):
    rows = "".join(f"{1 + row % 7}.250;{row}\n" for row in range(300))
    assert values(load(save(tmp_path, f"x;UCS\n{rows}950;0,5\n")), "x")[0] == 1250


def test_a_slipped_comma_is_not_a_thousand_times_the_rest(tmp_path):
    assert '"1,834"' in refusal(column(tmp_path, ["1.79", "1,834", "1.92"], delimiter=","))


def test_units_in_cells_must_agree(tmp_path):
    assert "A3" in refusal(column(tmp_path, ["12 kPa", "0.5 MPa", "14 kPa"]))
    assert "not in kPa" in refusal(column(tmp_path, ["12", "13%", "14"], header="x (kPa)"))
    assert "fraction" in refusal(column(tmp_path, ["12%", "0.13", "14%"]))
    assert load(column(tmp_path, ["12%", "13%", "17%"])).schema.inputs[0].unit == "%"


def test_an_unquoted_thousands_comma_does_not_shift_a_row(tmp_path):
    rows = "".join(f"{row % 7},{row}.5\n" for row in range(200))
    assert "row 3:" in refusal(save(tmp_path, f"x,UCS\n1,2\n3,2,354.8\n{rows}"))
    assert "row 203:" in refusal(save(tmp_path, f"Title\nx,UCS\n{rows}3,2,354.8\n"))


def test_every_faulty_cell_is_listed_at_once(tmp_path):
    path = save(tmp_path, "PI,w,note,UCS\nNP,1,#REF!,5\n12,,ok,<25\nNP,3,,7\nNP,4O.5,,8\n15,6,,9\n")
    message = refusal(path, features=["PI", "w", "ww"])
    for part in ("cells A2, A4, A5", "cell B5", "cell D3", "cell B3", "{PI: {NP: 0}}", "Did you mean w?"):
        assert part in message
    assert "#REF!" not in message


def test_typos_with_a_rhythm_do_not_turn_a_long_column_into_names(tmp_path):
    rows = "".join(f"{row / 8 if row % 3 else f'q{row}'},{row % 5},{row}\n" for row in range(300))
    assert '"q3" in the numeric column' in refusal(save(tmp_path, f"x,w,UCS\n{rows}"))


def test_a_column_of_near_numbers_is_not_taken_for_names(tmp_path):
    rows = "".join(f"({row}.5),{row % 3},{row}\n" for row in range(12))
    assert '"(0.5)"' in refusal(save(tmp_path, f"level,w,UCS\n{rows}"))
