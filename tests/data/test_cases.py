"""One file for each way in which a real project's files were misread or refused."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from data.tables import assert_copy_reads_back, inputs, load, refusal, save, values

from geoml.cli.init import init_from_table
from geoml.data.loading.new_rows import read_new
from geoml.errors import UserError

CASES = Path(__file__).parent / "cases"
LAB = ["w (%)", "cement (%)"]


def init(folder, file, target, **reading):
    return init_from_table(CASES / file, target, folder / "lab.yaml", **reading).read_text(encoding="utf-8")


def init_refusal(folder, file, target):
    with pytest.raises(UserError) as caught:
        init(folder, file, target)
    return str(caught.value)


@pytest.mark.parametrize(
    ("file", "target", "rows", "expected"),
    [
        ("strike.xlsx", "UCS", 27, LAB),
        ("polish-averages.csv", "UCS_kPa", 60, ["cement_pct", "w_pct"]),
        ("density-index.csv", "phi", 60, ["Density index ID", "stress"]),
        ("yes-or-blank.csv", "UCS_kPa", 160, ["cement_pct", "w_pct", "soaked"]),
        ("identifiers.csv", "Su", 24, ["Depth (m)"]),
        ("output-band.xlsx", "28 days", 24, ["w", "cement"]),
        ("two-groups.ags", "LLPL_PL", 24, ["SAMP_TOP", "LLPL_LL"]),
        ("late-group.ags", "LLPL_PL", 24, ["SAMP_TOP", "LLPL_LL"]),
        ("ags-as-workbook.xlsx", "LLPL_PL", 24, ["SAMP_TOP", "LLPL_LL"]),
        ("strict-open-xml.xlsx", "UCS", 40, ["lime", "w"]),
        ("odd-colour.xlsx", "UCS", 40, ["lime", "w"]),
        ("fixed-width.asc", "Friction", 22, ["Depth", "Cone", "Pore"]),
        ("row-names.txt", "UCS", 30, ["w", "cement"]),
        ("text-named.xls", "UCS", 30, LAB),
        ("duration.xlsx", "UCS", 30, [*LAB, "Setting time (h:mm)"]),
        ("class-cv.csv", "su", 60, ["class", "w", "PI"]),
    ],
)
def test_rows_and_inputs(file, target, rows, expected, tmp_path):
    table = load(CASES / file, target)
    assert (len(table.y), inputs(table)) == (rows, expected)
    assert_copy_reads_back(table, tmp_path)


@pytest.mark.parametrize(
    ("file", "said"),
    [
        ("no-data-code.csv", "cells A5, A13, A22: -999.25 in the column w (%) looks like a code"),
        ("minus-one.csv", "cells D4, D17: -1 in the column UCS (kPa) looks like a code"),
        ("footnote.xlsx", 'cell B5: "10¹"'),
        ("unit-in-format.xlsx", '"12 h" in the column age is not in'),
        ("two-tables.csv", "row 16: a second table starts here"),
    ],
)
def test_refusals(file, said):
    assert said in refusal(CASES / file)


def test_replace_says_what_a_code_means():
    path = CASES / "no-data-code.csv"
    assert len(load(path, replace={"-999.25": ""}, missing="drop").y) == 27
    assert min(values(load(path, replace={"-999.25": "-999.25"}, keep_extremes=True), "w (%)")) == -999.25


def test_the_location_is_the_group():
    assert load(CASES / "identifiers.csv", "Su").copy_settings.group == ("Location identifier",)


def test_struck_rows_are_listed():
    struck = [item for item in load(CASES / "strike.xlsx").excluded if item.reason == "struck through"]
    assert len(struck) == 3
    assert struck[0].where == "strike.xlsx, sheet Sheet1, row 5"


def test_header_row_chooses_between_two_tables(tmp_path):
    assert "replace" not in init_refusal(tmp_path, "two-tables.csv", "UCS")
    first, second = (load(CASES / "two-tables.csv", header_row=row) for row in (1, 16))
    assert (len(first.y), len(second.y)) == (12, 12)
    assert (values(first, "w (%)")[0], values(second, "w (%)")[0]) == (21.1, 29.2)


@pytest.mark.parametrize("target", ["Modulus", "plastic limit"])
def test_three_merged_rows_of_names(target):
    table = load(CASES / "three-header-rows.xlsx", target, group=[])
    assert list(table.frame.columns) == [
        "Depth",
        "Density bulk",
        "Density dry",
        "Water content liquid limit",
        "Water content plastic limit",
        "Modulus",
    ]
    assert table.frame.iloc[0].tolist() == [1.5, 2, 1.65, 33, 18, 19.3]
    assert len(inputs(table)) == 5 or target != "Modulus"


@pytest.mark.parametrize("file", ["strict-open-xml.xlsx", "odd-colour.xlsx"])
def test_percentages_in_workbooks_that_a_strict_parser_refuses(file):
    lime = values(load(CASES / file), "lime")
    assert (min(lime), max(lime)) == (1, 12)


def test_a_duration_is_in_hours():
    table = load(CASES / "duration.xlsx")
    assert table.X[0, 2] == pytest.approx(7 + 1 / 60)
    assert table.schema.inputs[2].unit == "h"


def test_fixed_width_cells_keep_their_columns():
    table = load(CASES / "fixed-width.asc", "Pore", features=["Friction"], missing="median", group=[])
    assert np.isnan(table.X[0, 0])
    assert (table.y[0], table.X[2, 0], table.y[2]) == (0.0004, 0.184, 0.0206)


def test_predicting_keeps_a_class_that_looks_like_a_statistic():
    rows = read_new(CASES / "class-cv-new.csv", load(CASES / "class-cv.csv", "su").schema)
    assert (rows.frame["class"].tolist(), len(rows.X)) == (["CL", "CV", "CH", "CI"], 4)


def test_init_joins_the_groups_of_an_ags_file(tmp_path):
    dataset = yaml.safe_load(init(tmp_path, "two-groups.ags", "LLPL_PL"))["dataset"]
    assert (dataset["sheet"], dataset["site"]) == (["LLPL", "LDEN"], "LOCA_ID")
    table = load(CASES / "two-groups.ags", "LLPL_PL", sheet=dataset["sheet"], features=dataset["features"])
    assert (len(table.y), table.y.min(), table.y.max()) == (24, 16, 29)
    assert 1.8 < min(values(table, "LDEN_BDEN")) < max(values(table, "LDEN_BDEN")) < 2.2


@pytest.mark.parametrize(
    ("file", "target", "option"), [("two-sheets.xlsx", "UCS", "--sheet"), ("gbk.csv", "τ", "--encoding")]
)
def test_init_names_its_own_options(file, target, option, tmp_path):
    said = init_refusal(tmp_path, file, target)
    assert option in said
    assert "dataset." not in said


def test_init_takes_those_options(tmp_path):
    assert "24 rows" in init(tmp_path / "a", "gbk.csv", "τ", encoding="gbk")
    stacked = init(tmp_path / "b", "two-sheets.xlsx", "UCS", sheet=["Site A", "Site B"])
    assert "48 rows" in stacked
    assert "Sheet" not in yaml.safe_load(stacked)["dataset"]["features"]


def test_a_sparse_table_gets_counts_that_fit_a_screen(tmp_path):
    assert "keeps 0 of 60 rows" in refusal(CASES / "sparse.csv", "su")
    random = np.random.default_rng(0)
    cells = np.where(random.random((500, 40)) < 0.5, "", random.integers(1, 900, (500, 40)).astype(str))
    lines = [",".join(f"x{chr(65 + index)}y" for index in range(40)), *map(",".join, cells)]
    said = refusal(save(tmp_path, "\n".join(lines)), "xAy")
    assert len(said) < 1_200
    assert said.count("\n") < 12


def test_a_band_over_all_the_measurements_marks_no_results(tmp_path):
    clean = (CASES.parent / "files" / "clean.csv").read_text(encoding="utf-8")
    assert len(inputs(load(save(tmp_path, f"Details,,Values,,,\n{clean}")))) == 4
