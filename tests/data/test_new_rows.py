import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from data.tables import FILES, SOIL, load, save

import geoml
from geoml.columns import UNSEEN
from geoml.data.loading.new_rows import read_new
from geoml.errors import UserError
from geoml.records import pack, unpack


def schema_of(folder, text=SOIL, **settings):
    """As a later `predict` gets it: through JSON."""
    return unpack(json.loads(json.dumps(pack(load(save(folder, text), **settings).schema, []))), [])


def refused(source, schema, **options):
    with pytest.raises(UserError) as caught:
        read_new(source, schema, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    "file", ["semicolons.csv", "typed-headers.csv", "units-row.xlsx", "average-row.xlsx"]
)
def test_any_way_of_saving_matches_the_training_table(file):
    table = load(FILES / "clean.csv")
    rows = read_new(FILES / file, table.schema, with_target=True)
    assert np.array_equal(rows.X, table.X)
    assert np.array_equal(rows.y, table.y)


def test_one_row_in_any_order_keeps_its_other_columns(tmp_path):
    schema = schema_of(tmp_path)
    rows = read_new(save(tmp_path, "AGE,tag,cement,water,soil,cost\n28,007,8.5,30,peat,1.50\n"), schema)
    assert rows.X.tolist() == [[UNSEEN, 30, 8.5, 28]]
    assert rows.frame.to_numpy().tolist() == [[28, "007", 8.5, 30, "peat", "1.50"]]


def test_a_single_column(tmp_path):
    schema = schema_of(tmp_path, features=["water"])
    assert read_new(save(tmp_path, "water\n1.234\n"), schema).X.tolist() == [[1.234]]
    assert read_new(save(tmp_path, "water\n7,5\n"), schema).X.tolist() == [[7.5]]
    assert "NP" in read_new(save(tmp_path, "water\n7\nNP\n"), schema).unanswered[1]
    assert "NP" in refused(save(tmp_path, "water\nNP\n"), schema)


def test_a_data_frame_is_left_as_it_is(tmp_path):
    frame = pd.DataFrame(
        {
            "Soil": pd.Categorical([" SILT", "Clay"]),
            "water": ["30", 2],
            "cement": pd.array([8, None]),
            "age": 7,
        },
        index=["b", "a"],
    )
    before = frame.copy()
    rows = read_new(frame, schema_of(tmp_path, missing="zero"))
    assert rows.X.tolist() == [[1, 30, 8, 7], [0, 2, 0, 7]]
    pd.testing.assert_frame_equal(rows.frame, before)
    pd.testing.assert_frame_equal(frame, before)


def test_every_missing_column_is_named(tmp_path):
    message = refused(
        pd.DataFrame({"Soil": ["Clay"], "watter": [1], "age": [7]}), schema_of(tmp_path), with_target=True
    )
    assert all(part in message for part in ("column water. Is it watter?", "column cement", "column UCS"))


def test_qt_does_not_stand_in_for_a_missing_capital_qt(tmp_path):
    schema = schema_of(tmp_path, "qt,Qt,UCS\n1,9,3\n5,7,4\n2,4,6\n")
    assert read_new(pd.DataFrame({"Qt": [1], "qt": [2]}), schema).X.tolist() == [[2, 1]]
    assert "no column Qt" in refused(pd.DataFrame({"qt": [2]}), schema)


@pytest.mark.parametrize("trained", [{"text": "p (kPa),UCS"}, {"text": "p,UCS", "units": {"p": "kPa"}}])
def test_another_unit_is_refused(trained, tmp_path):
    schema = schema_of(tmp_path, **trained | {"text": trained["text"] + "\n1,3\n5,4\n2,6\n"})
    for text in ("p (MPa)\n2\n", "p\nMPa\n2\n", "p\n2 MPa\n", "P [furlongs]\n2\n", "p_psi\n2\n"):
        assert "kPa" in refused(save(tmp_path, text), schema)
    for text in ("p\n2\n", "p (kN/m²)\n2\n", "p\nkPa\n2\n"):
        assert read_new(save(tmp_path, text), schema).X.tolist() == [[2]]


def test_replace_missing_and_derive_are_as_in_training(tmp_path):
    settings = {"replace": {"NP": 0}, "missing": {"water": "median", "age": "drop"}}
    schema = schema_of(tmp_path, derive={"wc": "water / cement"}, features=["wc", "age"], **settings)
    rows = read_new(save(tmp_path, "water,cement,age,wc\nNP,4,7,9\n,4,7,9\n30,4,,9\n30,4,28,9\n"), schema)
    assert np.array_equal(rows.X, [[0, 7], [np.nan, 7], [7.5, 28]], equal_nan=True)
    assert (len(rows.frame), rows.unanswered) == (4, {2: "age is blank"})
    assert read_new(pd.DataFrame({"wc": [2.5], "age": [7]}), schema).X.tolist() == [[2.5, 7]]
    assert "cell B2: cement is blank" in refused(save(tmp_path, "water,cement,age\n1,,7\n"), schema)


def test_a_category_called_average_is_predicted(tmp_path):
    schema = schema_of(tmp_path, "Rock,UCS\n" + "Good,9\nAverage,5\nPoor,2\n" * 4)
    assert read_new(save(tmp_path, "Rock\nGood\nPoor\nAverage\n"), schema).X.tolist() == [[1], [2], [0]]


def test_scoring_leaves_out_untested_rows(tmp_path):
    schema = schema_of(tmp_path)
    path = save(tmp_path, SOIL + "S7,Clay,30,10,90,\n")
    assert (len(read_new(path, schema).X), len(read_new(path, schema, with_target=True).frame)) == (7, 6)


def test_predicting_imports_nothing_heavy():
    code = "import sys, geoml.data.loading.new_rows; "
    code += "print({'pydantic', 'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_row_with_a_blank_comes_back_empty_and_is_not_scored(tmp_path):
    save(tmp_path, SOIL)
    spec = """
    dataset: {path: lab.csv, target: UCS, features: [water, cement], missing: drop}
    split: {test: 0, folds: 0}
    models: {line: {kind: curve, params: {formula: water + cement}}}
    """
    run = geoml.run(save(tmp_path, spec, "lab.yaml"), out=tmp_path / "runs", jobs=1, report=False)
    path = save(
        tmp_path, "Sample,water,cement,UCS\nA,30,,5\nB,30,10,6\nC,,,\nD,28,9,7\nNot yet tested\n", "new.csv"
    )
    with pytest.warns(UserWarning) as notices:
        answer = run.predict(path)
    assert any("No prediction for 3 of the rows" in str(notice.message) for notice in notices)
    assert np.array_equal(answer["predicted"], [np.nan, 40, np.nan, 37, np.nan], equal_nan=True)
    assert answer["outside_reason"].tolist()[::2] == [
        "cement is blank",
        'a note, with no numbers: "C"',
        'a note, with no numbers: "Not yet tested"',
    ]
    scored = read_new(path, run.models.schema, with_target=True)
    assert (scored.frame["Sample"].tolist(), scored.unanswered) == (["B", "D"], {})


def test_a_gap_in_a_single_column_is_a_row(tmp_path):
    schema = schema_of(tmp_path, features=["water"], missing="drop")
    assert read_new(save(tmp_path, "water\n30\n\n28\n\n"), schema).unanswered == {1: "the row is empty"}


@pytest.mark.parametrize("text", ["w (-),age\n0.3,7\n", "w,age\n-,days\n0.3,7\n"])
def test_a_ratio_is_not_a_percentage(text, tmp_path):
    schema = schema_of(tmp_path, SOIL.replace("water", "w (%)"), features=["w", "age"])
    assert "has no unit, but the training table had it in %" in refused(save(tmp_path, text), schema)


def test_a_code_for_no_data_is_not_predicted_from(tmp_path):
    new = save(tmp_path, "Soil,water,cement,age\nClay,-999.25,8,7\nClay,30,8,7\n", "new.csv")
    assert len(read_new(new, schema_of(tmp_path)).X) == 1
    assert len(read_new(new, schema_of(tmp_path, replace={"-999.25": "-999.25"})).X) == 2
