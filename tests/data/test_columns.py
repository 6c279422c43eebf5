import numpy as np
import pandas as pd
import pytest
from data.tables import SOIL, assert_copy_reads_back, inputs, load, refusal, save, values

N = 24
RANDOM = np.random.default_rng(0)


def table_with(folder, columns, **settings):
    base = {"w": RANDOM.uniform(10, 40, N).round(1), "UCS": RANDOM.uniform(1, 9, N).round(2)}
    return load(save(folder, pd.DataFrame(columns | base).to_csv(index=False)), **settings)


def cycle(*items):
    return list(items) * (N // len(items))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Label", [f"BH{row}" for row in range(N)]),
        ("Specimen no.", cycle(101, 205, 309)),
        ("n", range(1, N + 1)),
        ("n", RANDOM.permutation(N)),
        ("Unnamed: 0", range(0, 2 * N, 2)),
        ("Sample", [row // 3 + 1 + (row % 3) / 10 for row in range(N)]),
        ("Site id", cycle(4, 17.1, 17.2)),
        ("study", cycle(3, 17, 8)),
        ("When", cycle("03.04.2024", "5 May 2024", "2024-06-01")),
        ("Cast", cycle(45296, 45299)),
        ("Remarks", cycle("ok", "cracked")),
        ("Seen", ["cracked at the top"] + [""] * (N - 1)),
        ("Diameter", cycle(38)),
        ("Lab name", cycle("A", "a ")),
        ("Spare", cycle("")),
        ("Spare", cycle("-")),
    ],
)
def test_columns_that_are_no_inputs(name, cells, tmp_path):
    table = table_with(tmp_path, {name: cells})
    assert inputs(table) == ["w"]
    assert [(item.name, item.where) for item in table.excluded] == [(name, "lab.csv, column A")]
    assert name in table.frame


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Depth (m)", range(1, N + 1)),
        ("ID", cycle(0.35, 0.6, 0.8)),
        ("Density index ID", cycle(0.35, 0.6, 0.8)),
        ("Blow number", cycle(12, 30, 7)),
        ("Sample type", cycle("block", "tube")),
        ("Mix", cycle("A", "B")),
        ("NA", cycle("NA", "None", "null")),
        ("Model", cycle("2D", "3D")),
        ("Soaked", cycle(True, False)),
    ],
)
def test_columns_that_only_look_like_labels(name, cells, tmp_path):
    table = table_with(tmp_path, {name: cells})
    assert inputs(table) == [name, "w"]
    assert len(set(values(table, name))) == len(set(cells))
    assert_copy_reads_back(table, tmp_path)


def test_days_one_two_three_are_data(tmp_path):
    assert inputs(load(save(tmp_path, "day,UCS\n1,2\n2,5\n3,6\n"))) == ["day"]
    columns = {"t": range(N)}
    assert inputs(table_with(tmp_path, columns, named={"a", "t"})) == ["t", "w"]
    assert inputs(table_with(tmp_path, columns, named={"T"})) == ["w"]
    assert inputs(table_with(tmp_path, columns, features=["t"])) == ["t"]


def test_a_formula_cannot_silently_fit_a_column_as_a_coefficient(tmp_path):
    assert "not in dataset.features" in refusal(save(tmp_path, SOIL), features=["water"], named={"a", "age"})


def test_groups(tmp_path):
    mixes = {
        "g": np.repeat(range(8), 3),
        "cement": np.repeat([2, 4, 6, 8], 6),
        "lime": cycle(0, 0, 0, 1, 1, 1),
    }
    for group, expected in [
        ("g", ["cement", "lime", "w"]),
        (["cement", "lime"], ["g", "cement", "lime", "w"]),
    ]:
        table = table_with(tmp_path, mixes, group=group)
        assert inputs(table) == expected
        assert table.groups.tolist() == mixes["g"].tolist()
        assert_copy_reads_back(table, tmp_path)
    assert inputs(table_with(tmp_path, {"cement": mixes["cement"]}, group="cement")) == ["cement", "w"]
    table = table_with(tmp_path, {"pit": cycle("North", "south", "NORTH")}, group="pit")
    assert (inputs(table), table.groups.tolist()) == (["w"], cycle(0, 1, 0))


def test_a_row_without_a_group_is_refused(tmp_path):
    path = save(tmp_path, SOIL.replace("S2,Silt", "S2,"))
    assert "cell B3" in refusal(path, group="Soil", missing="median")
    assert len(load(path, group="Soil", missing="drop").y) == 5


def test_parts(tmp_path):
    table = table_with(tmp_path, {"part": cycle("Train", "test ", "validation")}, part_column="part")
    assert (inputs(table), table.parts[:3]) == (["w"], ("train", "test", "validation"))
    assert_copy_reads_back(table, tmp_path, "part")
    assert 'cells B2, B4, B6: "Clay"' in refusal(save(tmp_path, SOIL), part_column="Soil")


def test_numbers_as_categories(tmp_path):
    table = table_with(tmp_path, {"class": cycle("010", "10", "2", "2.0")}, categorical=["class"])
    assert table.schema.inputs[0].levels == ("010", "10", "2")
    assert_copy_reads_back(table, tmp_path)


def test_ages_of_one_mix(tmp_path):
    def found(**columns):
        table = load(save(tmp_path, pd.DataFrame(columns | {"UCS": range(N)}).to_csv(index=False)))
        return table.copy_settings.group or None

    cement = np.repeat(np.arange(8) * 1.5, 3)
    assert found(cement=cement, CT=cycle(7, 14, 28)) == ("cement",)
    assert found(curing_days=cycle(4, 9, 33), cement=cement) == ("cement",)
    assert found(cement=cement, lime=cycle(0, 2, 4)) is None
    assert found(cement=RANDOM.normal(size=N), age=cycle(7, 14, 28)) is None


def test_blanks_beside_ticks_mean_no(tmp_path):
    table = table_with(tmp_path, {"soaked": cycle("x", "", "")})
    assert table.schema.inputs[0].levels == ("(blank)", "x")
    assert values(table, "soaked") == cycle(1, 0, 0)
    assert_copy_reads_back(table, tmp_path)


def test_a_register_number_is_no_input_but_a_sorted_measurement_is(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"k": 1400 + random.integers(1, 20, 40).cumsum(), "w": random.normal(size=40)})
    assert inputs(load(save(tmp_path, frame.assign(UCS=frame["w"] ** 2).to_csv(index=False)))) == ["w"]
    frame["UCS"] = frame["k"] / 100 + frame["w"]
    assert inputs(load(save(tmp_path, frame.to_csv(index=False)))) == ["k", "w"]
