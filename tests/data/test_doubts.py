"""Columns that the values cannot settle, in synthetic tables with headers that say nothing."""

import numpy as np
import pandas as pd
import pytest
import yaml
from data.tables import inputs, load, refusal, save, save_frame

from geoml.data.loading.first_spec import first_spec
from geoml.data.settings import DatasetSettings

ROWS = 48


def specimens(rows=ROWS, seed=1):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"w": rng.uniform(12, 45, rows).round(1), "LL": rng.integers(30, 80, rows)})
    return frame.assign(UCS=(600 - 5 * frame.w + frame.LL + rng.normal(0, 25, rows)).round(1))


def side_by_side(left, right):
    gap = pd.DataFrame({"": [None] * len(left)})
    return pd.concat([left, gap, right], axis=1).to_csv(index=False)


IDENTIFIERS = {
    "long": np.random.default_rng(2).integers(2_400_000, 2_500_000, ROWS),
    "never repeated": np.random.default_rng(3).permutation(np.arange(500, 600))[:ROWS],
    "in blocks": np.repeat([101, 102, 105, 107, 110, 111, 115, 120], 6),
}


@pytest.mark.parametrize("kind", IDENTIFIERS)
def test_numbers_that_may_be_identifiers_are_refused_until_features_decides(kind, tmp_path):
    path = save_frame(tmp_path, specimens().assign(Qzx=IDENTIFIERS[kind]))
    assert "Qzx: may be an identifier" in refusal(path)
    assert inputs(load(path, features=["w", "Qzx"])) == ["w", "Qzx"]


@pytest.mark.parametrize("kind", IDENTIFIERS)
def test_such_numbers_are_inputs_with_a_unit_or_a_bearing_on_the_target(kind, tmp_path):
    numbers = IDENTIFIERS[kind]
    frame = specimens()
    assert "Qzx (kPa)" in inputs(load(save_frame(tmp_path, frame.assign(**{"Qzx (kPa)": numbers}))))
    frame.UCS += (60 * (numbers - numbers.mean()) / numbers.std()).round()
    assert "Qzx" in inputs(load(save_frame(tmp_path, frame.assign(Qzx=numbers))))


def test_init_leaves_the_inputs_to_be_chosen(tmp_path):
    path = save_frame(tmp_path, specimens().assign(Qzx=IDENTIFIERS["long"]))
    text, choices = first_spec([DatasetSettings(path=str(path), target="UCS")], path.name)
    assert choices
    assert "CHOOSE the inputs" in text
    assert "features" not in yaml.safe_load(text)["dataset"]
    assert yaml.safe_load(text.replace("# features", "features"))["dataset"]["features"] == ["w", "LL"]


def test_a_count_that_the_target_follows_is_not_dropped_in_silence(tmp_path):
    frame = specimens().assign(z=np.arange(1, ROWS + 1))
    assert inputs(load(save_frame(tmp_path, frame))) == ["w", "LL"]
    assert "z: counts the rows" in refusal(save_frame(tmp_path, frame.assign(UCS=frame.UCS + 8 * frame.z)))


@pytest.mark.parametrize("order", ["w", "UCS"])
def test_a_sorted_table_keeps_its_running_number_out_unasked(order, tmp_path):
    frame = specimens().sort_values(order).assign(z=np.arange(1, ROWS + 1))
    assert inputs(load(save_frame(tmp_path, frame))) == ["w", "LL"]


@pytest.mark.parametrize("length", [30, 60])
def test_a_table_of_another_length_alongside_gives_no_inputs(length, tmp_path):
    other = specimens(length, seed=2).set_axis(["sand", "PI", "CBR"], axis=1)
    path = save(tmp_path, side_by_side(specimens(), other))
    assert "second table" in refusal(path)
    assert "missing" not in refusal(path)
    assert len(load(path, features=["w", "LL"]).y) == ROWS


def test_a_table_alongside_with_the_same_target_gives_no_inputs(tmp_path):
    path = save(tmp_path, side_by_side(specimens(), specimens(seed=2)))
    assert "second table" in refusal(path, "UCS column C")


def test_an_empty_column_before_unfinished_results_parts_no_table(tmp_path):
    frame = specimens().assign(PL=specimens(seed=2).w)
    path = save(tmp_path, side_by_side(frame[["w", "LL"]], frame[["PL", "UCS"]][:-3]))
    assert inputs(load(path)) == ["w", "LL", "PL"]


def test_a_count_that_is_the_only_input_stays_unasked(tmp_path):
    frame = specimens()[["UCS"]].assign(z=np.arange(1, ROWS + 1))
    assert inputs(load(save_frame(tmp_path, frame))) == ["z"]


@pytest.mark.parametrize("size", [2, 3, 6])
def test_numbers_that_start_again_for_each_mix_are_no_input_unless_the_target_follows_them(size, tmp_path):
    frame = specimens().assign(Qzx=np.arange(ROWS) % size + 1).drop([7, 22])
    assert "Qzx: may be an identifier" in refusal(save_frame(tmp_path, frame))
    frame.UCS += 150 * (frame.Qzx == 2)  # a dose with an optimum
    assert "Qzx" in inputs(load(save_frame(tmp_path, frame)))


def test_a_table_of_the_same_length_alongside_is_known_by_its_own_specimens(tmp_path):
    def beside(names):
        left = specimens()
        left.insert(0, "Qzx", [f"S{row}" for row in range(ROWS)])
        right = specimens(seed=2).set_axis(["sand", "PI", "CBR"], axis=1)
        right.insert(0, "Vbk", names)
        return save(tmp_path, side_by_side(left, right))

    assert "sand, PI, CBR: may belong to a second table" in refusal(
        beside([f"T{row}" for row in range(ROWS)])
    )
    assert "CBR" in inputs(load(beside([f"S{row}" for row in range(ROWS)])))
