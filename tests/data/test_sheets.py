"""Several sheets, wide columns and AGS4 groups give the long table that they were made from."""

import io

import numpy as np
import pandas as pd
import pytest
import yaml
from data.tables import SHARED, assert_copy_reads_back, inputs, load, refusal, save, values

from geoml.cli.init import init_from_table
from geoml.data.loading.new_rows import read_new
from geoml.data.readers.files import read_sheets
from geoml.data.readers.sheet import Reading

FEATURES = ["cement", "w", "age"]
SERIES = {"age": {"7": "UCS_7d", "28": "UCS_28d", "90": "UCS_90d"}}


def long_table(seed):
    """Synthetic mixes at three ages."""
    random = np.random.default_rng(seed)
    count = int(random.integers(6, 20))
    mixes = pd.DataFrame(
        {
            "Mix": [f"M{number}" for number in range(count)],
            "cement": random.uniform(2, 12, count).round(2),
            "w": random.uniform(10, 30, count).round(1),
        }
    )
    table = mixes.merge(pd.DataFrame({"age": [7, 28, 90]}), how="cross")
    return table.assign(UCS=random.uniform(200, 900, len(table)).round(1))


def workbook(folder, **sheets):
    with pd.ExcelWriter(folder / "lab.xlsx", engine="xlsxwriter") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return folder / "lab.xlsx"


def two_sheets(table):
    return {"Tests": table[["Mix", "age", "UCS"]], "Mixes": table[["Mix", "cement", "w"]].drop_duplicates()}


def wide(table):
    columns = table.pivot(index=["Mix", "cement", "w"], columns="age", values="UCS")
    return columns.rename(columns="UCS_{}d".format).reindex(table["Mix"].unique(), level=0).reset_index()


def assert_is(table, expected, folder):
    assert np.array_equal(table.X, expected[FEATURES])
    assert np.array_equal(table.y, expected["UCS"])
    assert_copy_reads_back(table, folder)


@pytest.mark.parametrize("seed", range(8))
def test_joined_stacked_and_reshaped_tables_equal_the_long_one(seed, tmp_path):
    table = long_table(seed)
    sheets = two_sheets(table)
    sheets["Mixes"] = sheets["Mixes"].sample(frac=1, random_state=seed)
    path = workbook(tmp_path, **sheets)
    assert_is(load(path, sheet=["Mixes", "Tests"], join="mix", features=FEATURES), table, tmp_path)

    path = workbook(tmp_path, A=table[:9], B=table[9:][table.columns[::-1]])
    stacked = load(path, sheet=["A", "B"], features=FEATURES)
    assert_is(stacked, table, tmp_path)
    assert stacked.frame["Sheet"].tolist() == ["A"] * 9 + ["B"] * (len(table) - 9)

    path = workbook(tmp_path, A=sheets["Tests"][:9], B=sheets["Tests"][9:], Mixes=sheets["Mixes"])
    assert_is(load(path, sheet=["A", "B", "Mixes"], join="Mix", features=FEATURES), table, tmp_path)

    path = workbook(tmp_path, Wide=wide(table))
    reshaped = load(path, series=SERIES, features=FEATURES)
    assert_is(reshaped, table, tmp_path)
    assert np.array_equal(reshaped.groups, pd.factorize(table["Mix"])[0])
    assert np.array_equal(read_new(path, reshaped.schema, with_target=True).y, table["UCS"])


def test_a_repeated_key_multiplies_no_rows(tmp_path):
    table = long_table(0)
    sheets = two_sheets(table)
    mixes = sheets.pop("Mixes")
    path = workbook(tmp_path, **sheets, Mixes=pd.concat([mixes, mixes[:1]]))
    assert len(load(path, sheet=["Tests", "Mixes"], join="Mix").y) == len(table)
    path = workbook(tmp_path, **sheets, Mixes=pd.concat([mixes, mixes[:1].assign(w=1)]))
    said = refusal(path, sheet=["Tests", "Mixes"], join="Mix")
    assert f"sheet Mixes, rows 2, {len(mixes) + 2} have the same Mix but differ in w" in said


def test_an_unmatched_key_drops_no_rows_in_silence(tmp_path):
    sheets = two_sheets(long_table(0))
    sheets["Mixes"] = sheets["Mixes"].replace({"M1": "M1x"})
    path = workbook(tmp_path, **sheets)
    assert "sheet Tests, rows 5, 6, 7: cement is blank" in refusal(path, sheet=["Tests", "Mixes"], join="Mix")
    notices = " ".join(load(path, sheet=["Tests", "Mixes"], join="Mix", missing="drop").notices)
    assert "no partner in Mixes" in notices
    assert "sheet Mixes, row 3: no row of Tests has that Mix" in notices


def test_a_fault_is_named_by_its_own_sheet_and_cell(tmp_path):
    table = long_table(0)
    sheets = two_sheets(table)
    sheets["Mixes"] = sheets["Mixes"].astype(object)
    sheets["Mixes"].iloc[2, 2] = "wet"
    path = workbook(tmp_path, **sheets)
    assert 'sheet Mixes, cell C4: "wet"' in refusal(path, sheet=["Tests", "Mixes"], join="Mix")
    broken = wide(table).astype(object)
    broken.iloc[1, 4] = "broke"
    assert 'cell E3: "broke"' in refusal(workbook(tmp_path, Wide=broken), series=SERIES)


def test_sheets_that_do_not_fit_together(tmp_path):
    table = long_table(0)
    path = workbook(tmp_path, **two_sheets(table))
    assert "name the key in dataset.join. Both have Mix" in refusal(path, sheet=["Tests", "Mixes"])
    path = workbook(tmp_path, A=table, B=table.drop(columns="w"))
    assert "only one of them has w" in refusal(path, sheet=["A", "B"])
    units = {"A": table.rename(columns={"UCS": "UCS (kPa)"}), "B": table.rename(columns={"UCS": "UCS (MPa)"})}
    assert "Units are never converted" in refusal(workbook(tmp_path, **units), sheet=["A", "B"])


def test_a_row_of_stacked_sheets_is_excluded_with_its_sheet(tmp_path):
    table = long_table(0)
    path = workbook(tmp_path, A=table[:9], B=table[9:])
    assert "several sheets" in refusal(path, sheet=["A", "B"], exclude={"row 2": "cracked"})
    kept = load(path, sheet=["A", "B"], exclude={"B, row 2": "cracked"})
    assert np.array_equal(kept.y, table["UCS"].drop(9))


def test_init_offers_a_series_and_keeps_its_columns_apart(tmp_path):
    path = workbook(tmp_path, Wide=wide(long_table(0)))
    text = init_from_table(path, "UCS_28d", tmp_path / "lab.yaml").read_text(encoding="utf-8")
    assert yaml.safe_load(text)["dataset"]["features"] == ["cement", "w"]
    assert "set `target` to UCS," in text
    assert "# series: {age: {7: UCS_7d, 28: UCS_28d, 90: UCS_90d}}" in text
    assert inputs(load(path, "UCS_28d", features=["UCS_7d"])) == ["UCS_7d"]


AGS = """\
"GROUP","TRIT"
"HEADING","LOCA_ID","SAMP_TOP","SAMP_REF","SPEC_REF","SPEC_DPTH","TRIT_CU"
"UNIT","","m","","","m","kPa"
"TYPE","ID","2DP","X","X","2DP","0DP"
"DATA","BH1","1.00","1","11","1.10","50"
"DATA","BH1","1.00","1","12","1.80","64"
"DATA","BH2","1.00","1","13","1.20","71"
"DATA","BH2","3.50","2","14","3.60","98"

"GROUP","LNMC"
"HEADING","LOCA_ID","SAMP_TOP","SAMP_REF","SPEC_REF","SPEC_DPTH","LNMC_MC","LNMC_REM"
"UNIT","","m","","","m","%",""
"TYPE","ID","2DP","X","X","2DP","X","X"
"DATA","BH2","3.5","2","21","3.70","22","stiff, ""fissured"" clay"
"DATA","BH1","1.00","1","22","1.90","31",""
"DATA","BH1","1.00","1","23","1.05","35",""
"DATA","BH2","1.00","1","24","1.40","27",""
"""


def test_ags_groups_are_joined_by_sample_and_the_nearest_specimen(tmp_path):
    path = save(tmp_path, AGS, "site.ags")
    table = load(path, "TRIT_CU", features=["LNMC_MC"])
    assert values(table, "LNMC_MC") == [35, 31, 27, 22]
    assert [column.unit for column in (*table.schema.inputs, table.schema.target)] == ["%", "kPa"]
    assert table.file_rows.tolist() == [5, 6, 7, 8]
    assert read_new(path, table.schema).X.ravel().tolist() == [22, 31, 35, 27]
    assert read_new(path, table.schema, with_target=True).X.ravel().tolist() == [35, 31, 27, 22]
    assert inputs(load(path, "TRIT_CU", sheet=["TRIT", "LNMC"])) == ["SAMP_TOP", "SPEC_DPTH", "LNMC_MC"]


def test_broken_ags(tmp_path):
    assert "line 6: 7 fields" in refusal(save(tmp_path, AGS.replace('"64"', '"6","4"')), "TRIT_CU")
    assert "Did you mean TRIT_CU?" in refusal(save(tmp_path, AGS), "TRIT_SU")
    assert "Choose one with dataset.sheet" in refusal(save(tmp_path, AGS), "SPEC_DPTH")


def test_ags_agrees_with_the_format_s_own_library():
    ags4 = pytest.importorskip("python_ags4.AGS4")
    path = SHARED / "data" / "as-saved" / "BH-WFS4-7.ags"
    if not path.exists():
        pytest.skip("the real file is not distributed")
    for name, expected in laboratory_groups(ags4, path).items():
        [sheet] = read_sheets(path, Reading([], sheets=[name]))
        assert sheet.names[1:] == list(expected.columns[1:])
        assert [header.unit or "" for header in sheet.headers[1:]] == expected.iloc[0, 1:].tolist()
        cells = pd.DataFrame(dict(enumerate(sheet.columns[1:]))).astype(object).fillna("")
        assert cells.to_numpy().tolist() == expected.iloc[2:, 1:].to_numpy().tolist()


def laboratory_groups(ags4, path):
    """Without LOCA, whose line in this file has a quote that is not doubled."""
    blocks = path.read_text(encoding="cp1252").split("\n\n")
    groups, _ = ags4.AGS4_to_dataframe(io.StringIO("\n\n".join(b for b in blocks if "SAMP_TOP" in b)))
    assert len(groups) > 10
    return groups


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('#GEFID= 1, 1, 0\n#COLUMN= 2\n#COMMENT= "a\n#EOH=\n0.1 2\n', "a GEF file"),
        ("\n<html><body><table><tr><td>UCS</td></tr></table>", "an HTML page"),
        ('"**PROJ"\n"*PROJ_ID"\n"1"\n', "an AGS3 file"),
        ('<?xml version="1.0"?><Workbook/>', "an XML file"),
        ("%PDF-1.7\n\0\0\0\0\0", "a PDF"),
    ],
)
def test_other_formats_are_named(content, name, tmp_path):
    assert f"lab.xls is {name}, which geoml does not read" in refusal(save(tmp_path, content, "lab.xls"))


def test_init_names_a_sheet_that_could_be_joined(tmp_path):
    path = workbook(tmp_path, **two_sheets(long_table(0)), Notes=pd.DataFrame({"Who": ["A"], "When": ["B"]}))
    text = init_from_table(path, "UCS", tmp_path / "lab.yaml").read_text(encoding="utf-8")
    assert "The sheet Mixes, with cement, w, was not read. To join it by Mix" in text
    assert "Notes" not in text


def test_a_joined_sheet_keeps_its_notes_and_gaps_in_a_prediction(tmp_path):
    table = long_table(0)
    sheets = two_sheets(table)
    path = workbook(tmp_path, **sheets)
    schema = load(path, sheet=["Tests", "Mixes"], join=["Mix"], features=FEATURES).schema
    between = pd.DataFrame({"Mix": [None, "Second series"]})
    tests = pd.concat([sheets["Tests"][:3], between, sheets["Tests"][3:]])
    rows = read_new(workbook(tmp_path, **sheets | {"Tests": tests}), schema, sheets=["Tests", "Mixes"])
    assert len(rows.frame) == len(tests)
    assert list(rows.unanswered) == [3, 4]
    assert np.array_equal(rows.X, table[FEATURES])


def test_init_takes_no_other_result_of_the_target_s_own_test(tmp_path):
    random = np.random.default_rng(0)

    def group(name, **columns):
        frame = pd.DataFrame({"HEADING": "DATA", "LOCA_ID": "BH1", "SAMP_TOP": np.arange(24) * 1.5} | columns)
        return f"GROUP,{name}\n{frame.to_csv(index=False)}\n"

    strain, strength, water = random.uniform(5, 90, (3, 24)).round(1)
    cell = random.choice([100, 200, 400], 24)
    text = group("TRIT", TRIT_CELL=cell, TRIT_STRN=strain, TRIT_CU=strength) + group("LNMC", LNMC_MC=water)
    spec = init_from_table(save(tmp_path, text, "site.ags"), "TRIT_CU", tmp_path / "lab.yaml")
    text = spec.read_text(encoding="utf-8")
    assert yaml.safe_load(text)["dataset"]["features"] == ["SAMP_TOP", "TRIT_CELL", "LNMC_MC"]
    assert "TRIT_STRN - another result" in text


def test_stacked_sheets_keep_their_notes_and_gaps_in_a_prediction(tmp_path):
    table = long_table(0)
    schema = load(workbook(tmp_path, A=table), features=FEATURES).schema
    between = pd.DataFrame({"Mix": [None, "Second series"]})
    first = pd.concat([table[:3], between, table[3:9]])
    second = pd.concat([table[9:12], between, table[12:]])
    rows = read_new(workbook(tmp_path, A=first, B=second), schema, sheets=["A", "B"])
    assert rows.frame["Sheet"].tolist() == ["A"] * len(first) + ["B"] * len(second)
    assert list(rows.unanswered) == [3, 4, 14, 15]
    assert rows.unanswered[14] == "the row is empty"
    assert "Second series" in rows.unanswered[15]
    assert np.array_equal(rows.X, table[FEATURES])
