"""Rows that belong together, found in synthetic tables whose groups are known."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from data.tables import ANSWERS, SHARED, assert_copy_reads_back, inputs, load, save_frame
from rich.console import Console

from geoml.cli.init import init_from_table
from geoml.cli.table_view import show_table

SEEDS = range(4)


def series(random, name, levels, mixes=14):
    rows = [
        (*mix, level)
        for mix in random.uniform([250, 0.3, 0], [500, 0.6, 150], (mixes, 3)).round(2)
        for level in levels
    ]
    frame = pd.DataFrame(rows, columns=["cement", "wb", "slag", name])
    return frame, np.repeat(range(mixes), len(levels))


def at_ages(random):
    return series(random, "age", [7, 28, 90])


def at_temperatures(random):
    return series(random, "Temperature (°C)", [20, 200, 400, 600])


def at_pressures(random):
    frame, mixes = series(random, "confinement", [50, 100, 200], mixes=40)
    return frame.assign(confinement=frame["confinement"] + random.uniform(-9, 9, 120).round(1)), mixes


def dry_and_soaked(random):
    return series(random, "soaked", [0, 1])


def of_round_proportions(random):
    mixes = random.permutation(
        list(itertools.product([300, 350, 400, 450], [0.4, 0.5, 0.6, 0.7], [0, 20, 40]))
    )
    rows = [(*mix, heat) for mix in mixes[:14] for heat in (20, 200, 400, 600, 800)]
    return pd.DataFrame(rows, columns=["cement", "wb", "slag", "heat"]), np.repeat(range(14), 5)


def at_ages_and_temperatures(random):
    frame, mixes = at_ages(random)
    return pd.concat([frame.assign(oven=degrees) for degrees in (5, 20, 40)]), np.tile(mixes, 3)


def with_a_density_for_each_specimen(random):
    frame, mixes = at_ages(random)
    return frame.assign(density=random.normal(2300, 50, len(frame)).round(1)), mixes


def of_a_few_soils(random):
    soils = np.repeat(range(7), 15)
    limits, fines = np.array([[28, 44, 51, 35, 54, 62, 39], [99, 83, 44, 65, 40, 51, 72]])[:, soils]
    columns = {"LL": limits, "fines": fines, "cement": random.integers(2, 12, 105)}
    return pd.DataFrame(columns).assign(w=random.uniform(10, 30, 105).round(1)), soils


def scattered(random, rows=96):
    return pd.DataFrame(random.uniform(1, 10, (rows, 2)).round(2), columns=["w", "LL"])


def labelled(names):
    def table(random):
        codes = np.repeat(range(len(names)), 96 // len(names))
        return scattered(random).assign(origin=np.array(names)[codes]), codes

    return table


def measured(frame, random):
    return frame.assign(UCS=random.uniform(100, 900, len(frame)).round(1))


def same_groups(found, known):
    return found is not None and np.array_equal(pd.factorize(found)[0], pd.factorize(known)[0])


def renamed(frame):
    return frame.set_axis([f"zq{letter}x" for letter in "abcdefgh"[: frame.shape[1] - 1]] + ["UCS"], axis=1)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "make",
    [
        at_ages,
        at_temperatures,
        at_pressures,
        dry_and_soaked,
        of_round_proportions,
        at_ages_and_temperatures,
        with_a_density_for_each_specimen,
        of_a_few_soils,
        labelled([f"BH{number}" for number in range(1, 9)]),
        labelled(["Abe 1998", "Li et al. (2011)", "Roy 2020a"]),
    ],
)
def test_groups_are_found_whatever_the_headers(make, seed, tmp_path):
    random = np.random.default_rng(seed)
    frame, known = make(random)
    frame = measured(frame, random)
    for each in (frame, renamed(frame)):
        table = load(save_frame(tmp_path, each))
        assert same_groups(table.groups, known)
        assert not any(column.levels for column in table.schema.inputs)
        assert_copy_reads_back(table, tmp_path)


def factorial(random):
    rows = itertools.product([2, 4, 6, 8, 10], [10, 15, 20, 25, 30, 35], [0, 0.5, 1])
    return pd.DataFrame(rows, columns=["cement", "water", "fibre"])


def factorial_with_a_remainder(random):
    return factorial(random).assign(soil=lambda frame: 100 - frame["cement"])


def factorial_of_numbered_additives(random):
    rows = itertools.product([f"A{number}" for number in range(1, 7)], [1, 2, 3, 4], [10, 20])
    return pd.DataFrame(rows, columns=["additive", "dose", "water"])


def drawn_from_levels(random):
    return pd.DataFrame(random.integers(1, [6, 7, 9], (150, 3)), columns=["a", "b", "c"])


def sorted_by_soil(random):
    return scattered(random).assign(soil=np.repeat(["CH", "CL", "MH", "ML", "SC", "SM", "SP", "GW"], 12))


def sorted_by_grade(random):
    return scattered(random).assign(concrete=np.repeat([f"C{grade}" for grade in range(20, 50, 5)], 16))


def sorted_by_depth(random):
    return scattered(random).assign(**{"Depth (m)": np.arange(96) * 0.25})


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "make",
    [
        scattered,
        factorial,
        factorial_with_a_remainder,
        factorial_of_numbered_additives,
        drawn_from_levels,
        sorted_by_soil,
        sorted_by_grade,
        sorted_by_depth,
    ],
)
def test_independent_rows_get_no_groups_and_lose_no_input(make, seed, tmp_path):
    random = np.random.default_rng(seed)
    frame = make(random)
    table = load(save_frame(tmp_path, measured(frame, random)))
    assert table.groups is None
    assert not table.schema.question
    assert inputs(table) == list(frame)


def test_sources_that_share_values_of_a_coarse_input_by_chance_are_groups(tmp_path):
    random = np.random.default_rng(0)
    known = np.arange(300) // 10
    frame = pd.DataFrame({"zqx": [f"R{number}" for number in known], "RMR": random.integers(20, 80, 300)})
    frame["UCS"] = (frame["RMR"] + random.normal(0, 8, 30)[known] + random.normal(0, 4, 300)).round(1)
    assert same_groups(load(save_frame(tmp_path, frame)).groups, known)


def test_numbered_grades_that_the_target_follows_stay_a_category(tmp_path):
    random = np.random.default_rng(0)
    frame, grades = labelled([f"W{number}" for number in range(1, 7)])(random)
    frame["UCS"] = (100 - 15 * grades + random.normal(0, 8, len(frame))).round(1)
    assert inputs(load(save_frame(tmp_path, frame))) == ["w", "LL", "origin"]


@pytest.mark.parametrize(("first", "shuffled"), [(101, False), (1, True), (2001, True)])
def test_numbered_boreholes_are_groups_under_any_header(first, shuffled, tmp_path):
    random = np.random.default_rng(0)
    holes = np.repeat(range(12), 8)
    if shuffled:
        holes = random.permutation(holes)
    strength = random.normal(60, 10, 12)[holes] + random.normal(0, 2, 96)
    table = load(save_frame(tmp_path, scattered(random).assign(Bohrung=first + holes, UCS=strength.round(1))))
    assert same_groups(table.groups, holes)
    assert inputs(table) == ["w", "LL"]


@pytest.mark.parametrize("slope", [0, 10])
def test_a_count_is_no_label_whether_or_not_the_target_follows_it(slope, tmp_path):
    random = np.random.default_rng(0)
    frame = scattered(random).assign(blows=random.integers(1, 13, 96))
    frame["UCS"] = (60 + slope * frame["blows"] + random.normal(0, 5, 96)).round(1)
    assert inputs(load(save_frame(tmp_path, frame))) == ["w", "LL", "blows"]


def test_cycles_that_go_up_by_one_are_no_running_number(tmp_path):
    random = np.random.default_rng(0)
    frame = scattered(random, 30).assign(Cycles=range(1, 31), Lfd=range(1, 31))
    assert inputs(load(save_frame(tmp_path, measured(frame, random)))) == ["w", "LL", "Cycles"]


def test_a_column_of_ticks_asks_for_no_blank_to_be_filled_in():
    assert not load(ANSWERS / "noise.csv", "UCS_kPa").notices


def test_check_says_what_the_groups_are(tmp_path, capsys):
    frame = measured(at_ages(np.random.default_rng(0))[0], np.random.default_rng(1))
    show_table(Console(width=200), load(save_frame(tmp_path, frame)))
    assert "Grouped by cement, wb and slag, so errors are those on mixes" in capsys.readouterr().out


def test_a_factorial_design_is_grouped_over_its_ages(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.concat([factorial(random).assign(t=days) for days in (7, 28)])
    assert load(save_frame(tmp_path, measured(frame, random))).copy_settings.group == tuple(frame)[:3]


def test_the_spec_has_the_last_word():
    found = load(ANSWERS / "studies.csv", "su")
    assert (found.copy_settings.group, found.schema.question) == (("Study",), "on studies never tested")
    assert inputs(found) == ["LL", "PI_", "w"]
    assert load(ANSWERS / "studies.csv", "su", group=[]).groups is None
    assert load(ANSWERS / "studies.csv", "su", features=["LL", "Study"]).groups is None
    assert load(ANSWERS / "studies.csv", "su", features=["LL"]).copy_settings.group == ("Study",)


def test_independence_is_kept_in_the_copy(tmp_path):
    table = load(ANSWERS / "temperatures.csv", "fc", group=[])
    assert table.groups is None
    assert_copy_reads_back(table, tmp_path)


def test_a_site_is_preferred_to_its_boreholes_and_neither_is_an_input(tmp_path):
    random = np.random.default_rng(0)
    frame = scattered(random).assign(
        Borehole=np.repeat([f"B{number}" for number in range(12)], 8),
        Site=np.repeat(["Ely", "Rye", "Ayr", "Usk"], 24),
    )
    table = load(save_frame(tmp_path, measured(frame, random)))
    assert (table.copy_settings.group, inputs(table)) == (("Site",), ["w", "LL"])


def test_an_operator_does_not_part_a_mix(tmp_path):
    random = np.random.default_rng(0)
    frame, known = at_ages(random)
    frame["Operator no"] = random.integers(1, 10, len(frame))
    assert same_groups(load(save_frame(tmp_path, measured(frame, random))).groups, known)


def sounding(random):
    def smooth():
        return np.convolve(random.normal(size=209), np.ones(10), "valid").round(3)

    return pd.DataFrame({"z": np.arange(200) / 10, "qc": 20 + smooth(), "UCS": 50 + smooth()})


@pytest.mark.parametrize("seed", SEEDS)
def test_close_readings_are_split_in_stretches_in_any_order(seed, tmp_path):
    frame = sounding(np.random.default_rng(seed))
    for each in (frame, frame[::-1], frame.sample(frac=1, random_state=seed)):
        table = load(save_frame(tmp_path, each))
        assert same_groups(table.groups, each["z"] // 2)
        assert (inputs(table), table.schema.question) == (["z", "qc"], "on stretches of z never tested")
        assert_copy_reads_back(table, tmp_path)


def test_a_few_readings_at_either_end_are_no_stretch_of_their_own(tmp_path):
    frame = sounding(np.random.default_rng(0))
    frame["z"] += 1.7
    assert np.bincount(load(save_frame(tmp_path, frame[:186])).groups).tolist() == [23, *[20] * 7, 23]


def test_a_real_cone_test_is_split_in_stretches_of_three_metres():
    if not (path := SHARED / "data/as-saved/Oud-Turnhout II.csv").exists():
        pytest.skip("the public tables are not here")
    table = load(path, "qb")
    assert same_groups(table.groups, np.minimum(table.X[:, 0] // 3, 9))


def with_unknown_sites(random):
    frame, _ = labelled(["Ely", "Rye", "", "Ayr"])(random)
    return measured(frame.rename(columns={"origin": "Site"}), random)


@pytest.mark.parametrize(
    "make", [sounding, with_unknown_sites, lambda random: measured(of_a_few_soils(random)[0], random)]
)
def test_init_writes_out_what_a_run_infers(make, tmp_path):
    path = save_frame(tmp_path, make(np.random.default_rng(0)))
    spec = init_from_table(path, "UCS", tmp_path / "lab.yaml")
    dataset = yaml.safe_load(spec.read_text(encoding="utf-8"))["dataset"]
    assert dataset.get("group") or dataset["site"]
    written, inferred = load(tmp_path / Path(dataset.pop("path")), **dataset), load(path)
    assert same_groups(written.groups, inferred.groups)
    assert (inputs(written), written.schema.question) == (inputs(inferred), inferred.schema.question)
    assert_copy_reads_back(inferred, tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
def test_boreholes_with_ordinary_names_are_known_by_their_depths(seed, tmp_path):
    random = np.random.default_rng(seed)
    frame, holes = labelled(["Ely", "Rye", "Ayr", "Usk"])(random)
    steps = pd.Series(random.uniform(0.5, 2, len(frame)))
    logs = measured(frame.assign(**{"z (m)": steps.groupby(holes).cumsum().round(2)}), random)
    table = load(save_frame(tmp_path, logs))
    assert same_groups(table.groups, holes)
    assert inputs(table) == ["w", "LL", "z (m)"]
    strata = logs.assign(**{"z (m)": steps.cumsum().round(2)})
    assert "origin" in inputs(load(save_frame(tmp_path, strata)))
    sorted_by_rock = logs.assign(Borehole=random.choice(["North", "East", "South"], len(logs)))
    assert "origin" in inputs(load(save_frame(tmp_path, sorted_by_rock)))


@pytest.mark.parametrize(
    ("header", "sorted_by"),
    [("Soil", "Depth (m)"), ("Lithology", "z (m)"), ("Geological unit", "Depth"), ("Method", "Length (m)")],
)
def test_sorting_a_table_does_not_turn_its_categories_into_boreholes(header, sorted_by, tmp_path):
    random = np.random.default_rng(0)
    frame, _ = labelled(["Ely", "Rye", "Ayr", "Usk"])(random)
    frame = measured(frame.assign(**{sorted_by: random.uniform(1, 30, len(frame)).round(2)}), random)
    frame = frame.rename(columns={"origin": header}).sort_values([header, sorted_by])
    table = load(save_frame(tmp_path, frame))
    assert header in inputs(table) and table.groups is None


@pytest.mark.parametrize(
    ("labels", "are_boreholes"),
    [
        (["Soft clay", "Silty sand", "Peat", "Made ground"], False),
        (["Granite", "Mudstone", "Gneiss", "Dolerite"], False),
        (["CL", "CH", "SM", "ML"], False),
        (["CL (12%)", "CH (30%)", "SM (5%)", "ML (8%)"], False),
        (["Chalk Lane", "Sandhurst", "Claygate", "Maidstone"], True),
        (["CH-1", "CH-2", "CH 3", "CH 4"], True),  # core holes
        (["CH–1", "CH–2", "CH–3", "CH–4"], True),
        (["CH.1", "CH.2", "CH/3", "CH/4"], True),
    ],
)
def test_labels_tell_sorted_materials_from_boreholes(labels, are_boreholes, tmp_path):
    random = np.random.default_rng(0)
    frame, _ = labelled(labels)(random)
    frame = measured(frame.assign(Depth=random.uniform(1, 30, len(frame)).round(2)), random)
    table = load(save_frame(tmp_path, frame.sort_values(["origin", "Depth"])))
    assert ("origin" not in inputs(table)) == (table.groups is not None) == are_boreholes
