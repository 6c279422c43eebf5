import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data.tables import FILES, assert_copy_reads_back, inputs, load, refusal

CASES = list(csv.DictReader((FILES / "cases.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t"))
CELLS = {"non-plastic.csv": "C14", "less-than.csv": "F7", "letter-o-for-zero.csv": "C32"}
AS_SAVED = Path(__file__).parents[3] / "shared" / "data" / "as-saved"


@pytest.mark.parametrize("case", [c for c in CASES if c["expect"] == "same"], ids=lambda case: case["file"])
def test_reads_as_the_clean_file(case, tmp_path):
    clean = pd.read_csv(FILES / "clean.csv")
    clean["Soil type"] = clean["Soil type"].map({"Clay": 0, "Lœss": 1, "Silt": 2})
    table = load(FILES / case["file"], case["target"])
    assert np.array_equal(np.column_stack([table.X, table.y]), clean.iloc[:, 1:].to_numpy())
    assert table.schema.inputs[0].levels == ("Clay", "Lœss", "Silt")
    assert [column.unit for column in table.schema.inputs] == [None, "%", "%", "days"]
    assert table.schema.target.unit.lower() == "kpa"
    assert table.frame[table.name_column].tolist() == clean["Sample"].tolist()
    assert_copy_reads_back(table, tmp_path)


@pytest.mark.parametrize("case", [c for c in CASES if c["expect"] != "same"], ids=lambda case: case["file"])
def test_is_refused(case):
    message = refusal(FILES / case["file"], case["target"])
    assert case["message_contains"] in message
    assert CELLS.get(case["file"], case["file"]) in message


def test_what_is_left_out_has_its_place_in_the_file():
    table = load(FILES / "untested-specimens.csv")
    assert [(item.what, item.name) for item in table.excluded] == [
        ("row", "BH6-1"),
        ("row", "BH6-2"),
        ("column", "Sample"),
    ]
    lines = (FILES / "untested-specimens.csv").read_text(encoding="utf-8").splitlines()
    for item in table.excluded[:2]:
        assert lines[int(item.where.rpartition(" ")[2]) - 1].startswith(item.name)
    assert [lines[row - 1].partition(",")[0] for row in table.file_rows] == table.frame["Sample"].tolist()
    assert "2 rows were left out" in table.notices[0]


def test_either_of_two_columns_of_one_name_can_be_the_target_and_the_other_is_no_input():
    table = load(FILES / "two-targets.csv", "UCS (kPa) column G")
    assert table.y[0] == 4709.6
    assert inputs(table) == ["Soil type", "LL (%)", "Cement (%)", "Curing (days)"]


@pytest.mark.skipif(not AS_SAVED.is_dir(), reason="the real files are not part of the project")
@pytest.mark.parametrize(
    ("file", "target", "rows"),
    [
        ("Concrete_Data.xls", "Concrete compressive strength(MPa, megapascals) ", 1030),
        ("TBM_Performance.xlsx", "Measured ROP (m/h)", 151),
        ("Data (Model development).csv", "qu", 280),
        ("mohanty2018.csv", "Qm", 59),
        ("hudaverdi1997.csv", "x50_m", 97),
        ("Oud-Turnhout II.csv", "qb[MN/m²]", 151),
    ],
)
def test_real_files(file, target, rows, tmp_path):
    table = load(AS_SAVED / file, target)
    assert len(table.y) == rows
    assert_copy_reads_back(table, tmp_path)
