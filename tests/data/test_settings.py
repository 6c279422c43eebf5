import numpy as np
import pytest
from data.tables import SOIL, assert_copy_reads_back, inputs, load, refusal, save, values

from geoml.columns import Column
from geoml.data.loading.load import load_table
from geoml.data.settings import DatasetSettings
from geoml.errors import UserError

GAPS = SOIL.replace("32,8", "32,").replace("S4,Silt,35", "S4,Silt,n/a")


@pytest.fixture
def checked(tmp_path):
    """Loads a table, and checks that a run's copy of it would read the same."""

    def run(text, *arguments, **settings):
        table = load(save(tmp_path, text), *arguments, **settings)
        assert_copy_reads_back(table, tmp_path)
        return table

    return run


def test_blanks_need_a_rule(tmp_path):
    message = refusal(save(tmp_path, GAPS))
    assert all(part in message for part in ("D3", "C5", "dataset.missing", "drop", "median", "zero"))
    assert "D3" not in refusal(save(tmp_path, GAPS), missing={"cement": "zero"})


def test_rules_for_blanks(checked):
    assert checked(GAPS, missing="drop").file_rows.tolist() == [2, 4, 6, 7]
    table = checked(GAPS, missing={"CEMENT": "zero", "water": "median"})
    assert values(table, "cement") == [10, 0, 14, 7, 12, 9]
    assert np.isnan(values(table, "water")).tolist() == [False, False, False, True, False, False]
    assert "cement (1)" in " ".join(table.notices)
    assert checked(SOIL.replace("S1,Clay", "S1,"), missing="zero").schema.inputs[0].levels[0] == "(blank)"


def test_no_rule_fills_in_the_target(checked):
    assert len(checked(SOIL.replace(",330", ","), missing="zero").y) == 5


def test_a_row_that_is_left_out_is_never_at_fault(checked):
    assert len(checked(SOIL + "S7,Clay,NP,,28,\n").y) == 6
    assert len(checked(SOIL + "S7,Clay,NP,,28,<25\n", exclude={"s7": "cracked"}).y) == 6


def test_replace(checked, tmp_path):
    text = SOIL.replace("32,8", "np,-999.0").replace("35,7", "35,-").replace("S3,Clay", "S3,Cly")
    meanings = {"NP": 0, "cement": {"-999": "", "-": "0.5"}, "Soil": {"Cly": "Clay"}}
    table = checked(text, replace=meanings, missing="median")
    assert values(table, "water")[1] == 0
    assert np.array_equal(values(table, "cement"), [10, np.nan, 14, 0.5, 12, 9], equal_nan=True)
    assert table.schema.inputs[0].levels == ("Clay", "Silt")
    assert "both gives and replaces 28" in refusal(save(tmp_path, SOIL), replace={"age": {7: 28, 28: 56}})


def test_where(checked):
    table = checked(SOIL, where="age == 28")
    assert (table.y.tolist(), inputs(table)) == ([330, 515, 640, 405], ["Soil", "water", "cement"])
    assert checked(SOIL, where='soil == "CLAY" or UCS < 200').file_rows.tolist() == [2, 4, 5, 6]
    assert "Caly" in checked(SOIL, where='Soil != "Caly"').notices[-1]


def test_what_the_spec_leaves_out_is_listed_without_a_notice(checked):
    table = checked(SOIL, where="age == 28", features=["cement"])
    assert {item.what for item in table.excluded} == {"row", "column"}
    assert not [notice for notice in table.notices if "left out" in notice]


def test_exclude(checked, tmp_path):
    table = checked(SOIL, exclude={"S2": "cracked: on demoulding", "row 5": "dropped"})
    assert [(item.name, item.reason) for item in table.excluded[:2]] == [
        ("S2", "in dataset.exclude: cracked: on demoulding"),
        ("S4", "in dataset.exclude: dropped"),
    ]
    assert "S77, in dataset.exclude" in refusal(save(tmp_path, SOIL), exclude={"S77": "lost"})
    numbered = SOIL.replace("\nS", "\n1.").replace("1.2,", "1.10,")
    assert checked(numbered, exclude={"1.10": "lost"}).file_rows.tolist() == [2, 4, 5, 6, 7]


def test_derive(checked):
    text = SOIL.replace("water", "Water (%)")
    table = checked(text, derive={"wc": "water / cement", "z": "ln(wc)"}, features=["z", "age"])
    assert values(table, "z") == np.log([3, 4, 2, 5, 2, 3]).tolist()
    assert [column.formula for column in table.schema.sources] == [None, None, "`Water (%)`/cement"]
    assert table.frame["wc"].tolist() == [3, 4, 2, 5, 2, 3]


def test_a_division_by_zero_is_not_filled_with_the_blanks(checked, tmp_path):
    text, derive = SOIL.replace("32,8", "32,0"), {"wc": "water / cement"}
    assert "row 3: the formula of wc" in refusal(save(tmp_path, text), derive=derive, missing="zero")
    assert len(checked(text, derive=derive, missing="drop").y) == 5


def test_nothing_computed_from_the_target_is_an_input(checked, tmp_path):
    derive = {"logged": "ln(UCS)", "gain": "UCS / cement"}
    for target in ("UCS", "logged"):
        assert inputs(checked(SOIL, target, derive=derive)) == ["Soil", "water", "cement", "age"]
    assert "computed from the target" in refusal(save(tmp_path, SOIL), derive=derive, features=["gain"])
    assert "is the target" in refusal(save(tmp_path, SOIL), features=["age", "ucs"])


def test_units(checked, tmp_path):
    assert checked(SOIL, units={"ucs": "kPa"}).schema.target.label == "UCS (kPa)"
    assert "never converted" in refusal(
        save(tmp_path, SOIL.replace("UCS", "UCS (kPa)")), units={"UCS": "MPa"}
    )


@pytest.mark.parametrize(
    ("settings", "start", "part"),
    [
        ({"features": ["age", "watr"]}, "dataset.features.1", "Did you mean water?"),
        ({"where": "age = = 28"}, "dataset.where", "dataset.where"),
        ({"where": "Soil > 2"}, "dataset.where", "Soil is text"),
        ({"derive": {"wc": "water / cemnt"}}, "dataset.derive.wc", "Did you mean cement?"),
        ({"derive": {"age": "water * 2"}}, "dataset.derive.age", "already a column"),
        ({"derive": {"age": "age * 2"}}, "dataset.derive.age", "name of its own"),
        ({"missing": {"lime": "zero"}}, "dataset.missing.lime", "not a column"),
        ({"by": "Site"}, "dataset.by", "not a column"),
    ],
)
def test_a_mistake_is_located_in_the_spec(settings, start, part, tmp_path):
    dataset = DatasetSettings(path=str(save(tmp_path, SOIL)), target="UCS", **settings)
    with pytest.raises(UserError) as caught:
        load_table(dataset, locate=lambda key: f"<{key}> ")
    assert str(caught.value).startswith(f"<{start}> ")
    assert part in str(caught.value)


def test_a_misspelt_word_finds_its_long_name(tmp_path):
    path = save(tmp_path, SOIL.replace("water", "natural_water_content"))
    assert "Did you mean natural_water_content?" in refusal(path, features=["watre"])


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("Curing period", "Curing period (d)"),
        ("age_d", "age_d"),
        ("age [d]", "age [d]"),
        ("age (d)", "age (d)"),
    ],
)
def test_a_label_gives_the_unit_once(name, label):
    assert Column(name, "d").label == label


@pytest.mark.parametrize(("name", "unit"), [("Fines%", "%"), ("T°C", "°C")])
def test_a_unit_that_is_a_sign_needs_no_gap_before_it(name, unit):
    assert Column(name, unit).label == name
