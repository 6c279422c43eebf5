"""The target again among the columns, and a mistyped cell, in synthetic tables."""

import numpy as np
import pandas as pd
import pytest
from data.tables import ANSWERS, SHARED, assert_copy_reads_back, inputs, load, save_frame

from geoml.data.roles.extremes import extreme_values

SEEDS = range(4)


def specimens(random, rows=60):
    stress, index = random.integers(20, 200, rows), random.integers(10, 60, rows)
    strength = stress * (0.2 + index / 200) * random.lognormal(0, 0.15, rows)
    return pd.DataFrame({"p": stress, "q": index, "UCS": strength.round(1)})


FORMS = {
    "ratio": lambda frame, random: (frame["UCS"] / frame["p"]).round(4),
    "coarse ratio": lambda frame, random: (frame["UCS"] / frame["p"]).round(2),
    "inverse ratio": lambda frame, random: (frame["p"] / frame["UCS"]).round(3),
    "product": lambda frame, random: (frame["UCS"] * frame["q"] / 1000).round(4),
    "times one plus": lambda frame, random: (frame["UCS"] * (1 + frame["q"] / 100)).round(2),
    "over one plus": lambda frame, random: (frame["UCS"] / (1 + frame["q"] / 100)).round(2),
    "other unit": lambda frame, random: (frame["UCS"] * 0.145038).round(2),
    "logarithm": lambda frame, random: np.log10(frame["UCS"]).round(3),
    "other method": lambda frame, random: (frame["UCS"] * random.lognormal(0, 0.03, len(frame))).round(1),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("form", FORMS)
def test_a_form_of_the_target_is_left_out_unless_it_is_listed(form, seed, tmp_path):
    random = np.random.default_rng(seed)
    frame = specimens(random)
    frame.insert(0, "z", FORMS[form](frame, random))
    path = save_frame(tmp_path, frame)
    table = load(path)
    assert inputs(table) == ["p", "q"]
    assert "1 column was left out: z (" in " ".join(table.notices)
    assert inputs(load(path, features=["z", "p"])) == ["z", "p"]


@pytest.mark.parametrize("seed", SEEDS)
def test_single_specimens_and_their_scatter_are_left_out(seed, tmp_path):
    random = np.random.default_rng(seed)
    frame = specimens(random)
    singles = pd.DataFrame({name: frame["UCS"] * random.lognormal(0, 0.1, 60) for name in "abc"}).round(1)
    frame = frame.assign(**singles, s=singles.std(axis=1).round(2), UCS=singles.mean(axis=1).round(1))
    assert inputs(load(save_frame(tmp_path, frame))) == ["p", "q"]


@pytest.mark.parametrize(("target", "kept"), [("LL", "PL"), ("PL", "LL"), ("PI", "LL")])
def test_of_a_sum_that_gives_the_target_the_last_column_is_left_out(target, kept, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform([35, 15, 5], [80, 28, 60], (40, 3)), columns=["LL", "PL", "clay"])
    frame = frame.assign(PI=frame["LL"] - frame["PL"]).round(1)
    assert inputs(load(save_frame(tmp_path, frame), target)) == [kept, "clay"]


@pytest.mark.parametrize(
    ("target", "other", "stays"),
    [
        ("Shear strength", "Shear wave velocity", True),
        ("Soil cohesion", "Soil moisture", True),
        ("sigma_p (kPa)", "sigma_v (kPa)", True),
        ("su triaxial", "su vane", False),
        ("Strength", "Strength of cubes", False),
        ("Strength triaxial (kPa)", "Strength vane (kPa)", False),
    ],
)
def test_a_first_word_counts_only_where_it_names_the_quantity(target, other, stays, tmp_path):
    random = np.random.default_rng(0)
    frame = specimens(random)
    frame[other] = (0.75 * frame["UCS"] * random.lognormal(0, 0.12, len(frame))).round(1)
    table = load(save_frame(tmp_path, frame.rename(columns={"UCS": target})), target)
    assert (other in inputs(table)) == stays


def test_a_stress_that_follows_the_depth_is_no_second_measurement(tmp_path):
    random = np.random.default_rng(0)
    depth = random.uniform(2, 30, 50)
    frame = pd.DataFrame({"z": depth, "v (kPa)": 8 * depth + random.normal(0, 3, 50)})
    frame["p (kPa)"] = 1.1 * frame["v (kPa)"] + random.normal(0, 10, 50)
    assert inputs(load(save_frame(tmp_path, frame.round(1)), "p")) == ["z", "v (kPa)"]


def test_the_stress_stays_beside_the_ratio():
    assert inputs(load(ANSWERS / "ratio-of-target.csv", "su")) == ["PI (%)", "sv (kPa)"]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("slope", [1, 2.5])
def test_the_reading_of_a_tight_calibration_stays(slope, seed, tmp_path):
    random = np.random.default_rng(seed)
    reading = random.uniform(10, 500, 40).round(1)
    frame = pd.DataFrame({"reading": reading, "room": random.uniform(15, 25, 40).round(1)})
    frame["UCS"] = (slope * reading + random.normal(0, 0.5, 40)).round(2)
    assert inputs(load(save_frame(tmp_path, frame))) == ["reading", "room"]


def test_the_only_input_stays_however_exact(tmp_path):
    frame = pd.DataFrame({"x": np.arange(20) * 1.5 + 1}).assign(UCS=lambda frame: 2 * frame["x"])
    assert inputs(load(save_frame(tmp_path, frame))) == ["x"]


def test_no_public_table_loses_an_input_or_a_row():
    if not (paths := sorted(SHARED.glob("data/suite/*.csv"))):
        pytest.skip("the public tables are not here")
    for path in paths:
        frame = pd.read_csv(path)
        table = load(path, frame.columns[-1])
        assert (inputs(table), len(table.y)) == (list(frame)[:-1], len(frame))


def test_a_mistyped_cell_is_named_and_its_row_left_out(tmp_path):
    table = load(ANSWERS / "typo-in-input.csv", "y")
    assert any("cell A9: a is 4680" in notice for notice in table.notices)
    assert (len(table.y), table.X[:, 0].max()) == (159, 9.97)
    assert_copy_reads_back(table, tmp_path)
    assert len(load(ANSWERS / "typo-in-input.csv", "y", keep_extremes=True).y) == 160


@pytest.mark.parametrize("slip", [68.0, 4680.0, -999.0])
def test_a_slip_is_found_on_either_side(slip):
    values = np.append(np.random.default_rng(0).uniform(1, 10, 50), [np.nan, slip])
    assert np.flatnonzero(extreme_values(values)).tolist() == [51]


@pytest.mark.parametrize("slip", [120.0, 1200.0, 4680.0])
def test_a_slip_is_found_among_the_levels_of_a_design(slip):
    assert np.flatnonzero(extreme_values(np.array([0, 4, 8, 12, 16] * 6 + [slip]))).tolist() == [30]


def test_the_tail_of_a_skewed_quantity_and_a_far_level_are_no_slips():
    random = np.random.default_rng(0)
    flagged = [extreme_values(random.lognormal(0, 2, 100)).any() for _ in range(300)]
    assert np.mean(flagged) < 0.01
    assert not extreme_values(np.array([1.0, 3, 7, 28] * 20 + [365])).any()
    assert not extreme_values(np.array([7.0, 28] * 20 + [365])).any()
    assert not extreme_values(np.array([1.0, 10, 100] * 20 + [1000])).any()
    assert not extreme_values(np.array([0.0] * 80 + [30])).any()


def test_a_dry_density_is_known_though_the_densities_differ_little(tmp_path):
    random = np.random.default_rng(0)
    w = random.uniform(18, 25, 22)
    dry = random.uniform(14.7, 17.6, 22)
    table = pd.DataFrame({"w": w.round(), "dry": dry.round(1), "bulk": (dry * (1 + w / 100)).round(1)})
    table.to_csv(tmp_path / "lab.csv", index=False)
    assert inputs(load(tmp_path / "lab.csv", "bulk")) == ["w"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_difference_of_whole_numbers_is_the_target_again(seed, tmp_path):
    random = np.random.default_rng(seed)
    limits = pd.DataFrame({"LL": random.integers(40, 90, 40), "PL": random.integers(16, 32, 40)})
    limits["PI"] = limits["LL"] - limits["PL"]
    assert inputs(load(save_frame(tmp_path, limits), "PL")) == ["LL"]
    limits["PI"] = random.permutation(limits["PI"])
    assert inputs(load(save_frame(tmp_path, limits), "PL")) == ["LL", "PI"]
