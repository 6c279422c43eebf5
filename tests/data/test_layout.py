import pytest
from data.tables import SOIL, assert_copy_reads_back, inputs, load, refusal, save, values

from geoml.data.parsing.names import Header
from geoml.data.readers import delimited, files

HEADER, *ROWS = SOIL.splitlines()
UCS = [210.5, 330, 515, 120, 640, 405]


@pytest.mark.parametrize(
    "lines",
    [
        ["UCS", "", HEADER, *ROWS],
        ["Project:,Dam,Test:,UCS,By:,AB,On:,Monday", HEADER, *ROWS],
        ["UCS,target", "400,kPa", "", HEADER, *ROWS],
        ["sep=,", "# a comment; with, signs", HEADER, *ROWS],
        [HEADER, "-,-,%,%,[d],(kPa)", "", *ROWS],
        [HEADER, *ROWS[:3], HEADER, *ROWS[3:]],
        [HEADER, *ROWS[:3], "Second series", "  ", *ROWS[3:], "", ",,,,,Signed: A. B."],
        [HEADER, *ROWS, "Mean,,29.3,10,21,370.1", "Std. dev.,,3.9,2.6,10.8,192"],
        [HEADER, *ROWS[:3], "Average,Clay,30,10.7,21,351.8", *ROWS[3:], "Average,Silt,28.7,9.3,21,388.3"],
        [HEADER, *ROWS, ",TOTAL:,176,60,126,2220.5"],
        ["Sample,Soil,Mix,,age,UCS", ",,water,cement,,", *ROWS],
        ["Sample,Soil,Mix,,Test,", ",,water,cement,age,UCS", *ROWS],
        [line.replace(",", "   ") for line in (HEADER, *ROWS)],
        [line.replace(",", " | ") for line in (HEADER, *ROWS)],
    ],
)
def test_what_surrounds_a_table_changes_nothing(lines, tmp_path):
    table = load(save(tmp_path, "\n".join(lines)))
    assert inputs(table) == ["Soil", "water", "cement", "age"]
    assert table.y.tolist() == UCS
    assert [lines[row - 1][:2] for row in table.file_rows] == ["S1", "S2", "S3", "S4", "S5", "S6"]
    assert_copy_reads_back(table, tmp_path)


def test_a_closing_row_of_means_needs_no_label(tmp_path):
    rows = "".join(f"{x},{x * x}\n" for x in (1, 2, 4, 5, 7, 8, 11, 12, 14, 17))
    assert len(load(save(tmp_path, f"x,UCS\n{rows}8.1,90.9\n")).y) == 10
    assert len(load(save(tmp_path, f"x,UCS\n{rows}8.1,65.6\n")).y) == 11


def test_the_centre_point_of_a_design_is_a_specimen(tmp_path):
    corners = "".join(f"{2 + row % 2 * 4},{row // 4 * 10},{row * 2}\n" for row in range(8))
    assert len(load(save(tmp_path, f"a,b,UCS\n{corners}4,5,7\n")).y) == 9


def test_average_can_be_a_category(tmp_path):
    grades = ["Good", "Poor"] * 4 + ["Average"]
    rows = "".join(f"{grade},{row * row},{10 - row}\n" for row, grade in enumerate(grades))
    table = load(save(tmp_path, f"Rock,x,UCS\n{rows}"))
    assert table.schema.inputs[0].levels == ("Average", "Good", "Poor")
    assert_copy_reads_back(table, tmp_path)


def test_a_word_alone_makes_no_summary(tmp_path):
    assert load(save(tmp_path, SOIL.replace("S6", "MAX"))).y.tolist() == UCS


def test_an_average_that_its_numbers_do_not_bear_out_needs_a_choice(tmp_path):
    path = save(tmp_path, SOIL.replace("S6", "Average"))
    assert 'cell A7: "Average"' in refusal(path)
    assert load(path, keep_summaries=True).y.tolist() == UCS
    assert load(path, exclude={"row 7": "an average"}).y.tolist() == UCS[:5]


def test_a_long_table_loses_its_closing_average_and_reports_a_late_typo(tmp_path):
    rows = "".join(f"S{row},{row % 80},{row % 120}\n" for row in range(12_000))
    assert len(load(save(tmp_path, f"Sample,x,UCS\n{rows}Średnia,39.5,59.5\n")).y) == 12_000
    assert "cell B12002" in refusal(save(tmp_path, f"Sample,x,UCS\n{rows}S,3O,5\n"))


def test_an_exact_name_wins(tmp_path):
    path = save(tmp_path, "qt,Qt,su (kPa),su (psf)\n1,9,3,60\n5,7,4,80\n2,4,6,120\n")
    assert load(path, "Qt").y.tolist() == [9, 7, 4]
    assert values(load(path, "qt"), "Qt") == [9, 7, 4]
    assert "fits 2 columns" in refusal(path, "QT")
    assert "fits 2 columns" in refusal(path, "su")
    assert inputs(load(path, " SU [KPA]")) == ["qt", "Qt"]
    assert "Did you mean su (kPa)?" in refusal(path, "su (MPa)")


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("UCS (kPa)", "kPa"),
        ("qb[MN/m²]", "MN/m²"),
        ("UCS, MPa", "MPa"),
        ("UCS_kPa", "kPa"),
        ("N (blows/30cm)", "blows/30cm"),
        ("C [-]", None),
        ("Is(50)", None),
        ("UCS (28 d)", None),
        ("sigma_m", None),
        ("PSI_kN_mm", None),
    ],
)
def test_units_in_headers(name, unit):
    assert Header(name).unit == unit


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
def test_encodings(encoding, tmp_path):
    table = load(save(tmp_path, SOIL.replace("Clay", "Lœss").encode(encoding)))
    assert table.schema.inputs[0].levels == ("Lœss", "Silt")


def test_names_that_an_encoding_garbles_point_to_the_setting(tmp_path):
    path = save(tmp_path, SOIL.encode("utf-16-le"))
    assert "utf-16-le for dataset.encoding" in refusal(path)
    assert load(path, encoding="utf-16-le").y.tolist() == UCS
    assert "dataset.encoding" in refusal(
        save(tmp_path, SOIL.replace("UCS", "Прочность").encode("cp1251")), "Прочность"
    )


def test_a_short_utf8_file_keeps_its_greek(tmp_path):
    assert inputs(load(save(tmp_path, "γd,UCS\n1,2\n4,3\n2,5\n"))) == ["γd"]


def test_a_stated_encoding_is_obeyed(tmp_path):
    path = save(tmp_path, SOIL.replace("Clay", "Глина").encode("cp1251"))
    assert "Глина" in load(path, encoding="cp1251").schema.inputs[0].levels
    assert "dataset.encoding" in refusal(path, encoding="utf-8")
    assert "not text in rot13" in refusal(path, encoding="rot13")


def test_files_that_are_no_table(tmp_path):
    save(tmp_path, SOIL)
    assert "Did you mean lab.csv?" in refusal(tmp_path / "lbab.csv")
    assert "cannot be read" in refusal(tmp_path)
    assert "empty" in refusal(save(tmp_path, "\n \n"))
    assert "row 3" in refusal(save(tmp_path, SOIL.replace("S2", '"S2')))
    assert "holds text" in refusal(save(tmp_path, SOIL), "Soil")


def test_limits(tmp_path, monkeypatch):
    assert "2,001 columns" in refusal(save(tmp_path, "UCS" + ",x" * 2_000))
    assert "1,000,001 rows" in refusal(save(tmp_path, "x,UCS\n" + "1,2\n" * (delimited.MAX_ROWS + 1)))
    rows = "".join(f"k{row // 3},{row}\n" for row in range(1_503))
    assert "501 categories" in refusal(save(tmp_path, f"kind,UCS\n{rows}"), features=["kind"])
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    assert "too large" in refusal(save(tmp_path, SOIL))


@pytest.mark.parametrize("title", ["", "Strength by age\n"])
@pytest.mark.parametrize("header", ["Mix,,1,3,56,90", ",,75,19,4.75,0.075"])
def test_a_second_table_under_a_header_of_numbers_is_refused(title, header, tmp_path):
    rows = "".join(f"M{row},Silt,{40 + row},{50 + row},{60 + 3 * row},{70 - row}\n" for row in range(4))
    path = save(tmp_path, f"{SOIL}\n{title}{header}\n{rows}")
    assert "a second table starts here" in refusal(path)
    assert load(path, header_row=1).y.tolist() == UCS


def test_a_stronger_series_after_an_empty_row_is_no_second_table(tmp_path):
    rows = "".join(f"T{row},Silt,{20 + row},{25 + row // 2},56,{900 + row * 70}\n" for row in range(4))
    assert len(load(save(tmp_path, f"{SOIL}\n{rows}")).y) == 10
