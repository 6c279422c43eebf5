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
def test_a_count_with_no_clear_effect_stays_an_input_and_its_rows_stay_together(size, tmp_path):
    frame = specimens(16).merge(pd.DataFrame({"Qzx": range(1, size + 1)}), how="cross").drop([7, 22])
    frame.UCS += np.random.default_rng(0).normal(0, 10, len(frame)).round(1)
    path = save_frame(tmp_path, frame)
    table = load(path)
    assert inputs(table) == ["w", "LL", "Qzx"] and table.copy_settings.group == ("w", "LL")
    assert "If it only numbers the specimens" in table.notices[-1]
    spec = first_spec([DatasetSettings(path=str(path), target="UCS")], path.name)[0]
    assert "delete it if it only numbers" in spec and "CHOOSE" not in spec
    assert inputs(load(save_frame(tmp_path, frame.rename(columns={"Qzx": "Replicate"})))) == ["w", "LL"]
    frame.UCS += 150 * (frame.Qzx == 2)  # a dose with an optimum
    assert not load(save_frame(tmp_path, frame)).notices


def test_a_replacement_level_headed_rep_is_an_input(tmp_path):
    frame = specimens().assign(Rep=np.repeat([0, 10, 20, 30], ROWS // 4))
    assert inputs(load(save_frame(tmp_path, frame))) == ["w", "LL", "Rep"]


@pytest.mark.parametrize("ages", [{"age": [7, 28]}, {}])
def test_a_count_does_not_part_the_replicates_of_a_full_factorial(ages, tmp_path):
    levels = {"cement": [4, 8, 12], "w": [15, 20, 25], **ages, "passes": [1, 2, 3, 4]}
    frame = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    frame["UCS"] = (90 * frame.cement - frame.w + np.random.default_rng(0).normal(0, 20, len(frame))).round(1)
    table = load(save_frame(tmp_path, frame))
    assert "passes" in inputs(table) and table.copy_settings.group == ("cement", "w")


def test_a_list_of_inputs_does_not_hide_why_another_column_would_leak(tmp_path):
    frame = specimens().assign(strength=lambda table: (table.UCS / 1000).round(4))
    reasons = {item.name: item.reason for item in load(save_frame(tmp_path, frame), features=["w"]).excluded}
    assert reasons == {"LL": "not in dataset.features", "strength": "the target again, or in another unit"}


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
