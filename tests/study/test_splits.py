import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components
from studies import lab_table, write_study

from geoml.data.splits import deal_folds, find_blocks, hold_out, renumber, spread_neighbours
from geoml.errors import UserError
from geoml.study.prepare import prepare


@pytest.mark.parametrize("seed", range(20))
def test_blocks_are_the_connected_groups_and_replicates(seed):
    rng = np.random.default_rng(seed)
    X, groups = rng.integers(12, size=(60, 2)).astype(float), rng.integers(40, size=60)
    linked = (X[:, None] == X).all(axis=2) | (groups[:, None] == groups)
    assert np.array_equal(find_blocks(X, groups, True), renumber(connected_components(linked)[1]))


@pytest.mark.parametrize("seed", range(20))
def test_splits_keep_blocks_whole_and_sizes_near(seed):
    blocks = np.random.default_rng(seed).integers(30, size=120)
    largest = np.bincount(blocks).max()
    held = hold_out(blocks, 30, seed, 1)
    assert not np.isin(np.delete(blocks, held), blocks[held]).any()
    assert abs(len(held) - 30) <= largest / 2
    folds = deal_folds(blocks, 5, seed)
    assert pd.Series(folds).groupby(blocks).nunique().max() == 1
    assert np.ptp(np.bincount(folds)) <= largest


def test_equal_values_of_a_single_input_are_coincidence():
    assert len(set(find_blocks(np.ones((5, 1)), None, True))) == 5
    assert len(set(find_blocks(np.ones((5, 2)), None, True))) == 1
    assert len(set(find_blocks(np.ones((5, 2)), None, False))) == 5


def test_shares(tmp_path):
    split = prepare(
        write_study(tmp_path, lab_table(100), split={"test": 0.15, "validation": 0.15})
    ).partition.main
    assert [len(rows) for rows in split.parts.values()] == [70, 70, 15, 15]
    assert sorted([*split.train, *split.validation, *split.test]) == list(range(100))


def test_a_part_column_is_obeyed_and_is_no_input(tmp_path):
    frame = lab_table()
    frame.insert(0, "part", ["train", "test", "train", "validation"] * 15)
    study = prepare(write_study(tmp_path, frame, split={"column": "part"}))
    assert study.partition.main.test.tolist() == list(range(1, 60, 4))
    assert [column.name for column in study.table.schema.inputs] == ["cement", "water", "soil"]


def test_outer_groups_leaves_out_one_group_at_a_time(tmp_path):
    frame = lab_table()
    frame.insert(0, "site", list("ABCDE") * 12)
    (splits,) = prepare(
        write_study(tmp_path, frame, {"group": "site"}, split={"outer": "groups"})
    ).partition.outer
    assert [set(frame["site"][split.test]) for split in splits] == [{site} for site in "ABCDE"]
    assert all(len(split.train) == 48 and split.fold_count == 4 for split in splits)


def test_three_sites_are_three_folds_unless_more_are_asked_for(tmp_path):
    frame = lab_table()
    frame.insert(0, "site", list("ABC") * 20)
    study = prepare(write_study(tmp_path, frame, {"group": "site"}, split={"outer": "groups"}))
    assert study.spec.split.folds == 3
    assert [split.fold_count for split in study.partition.splits] == [3, 2, 2, 2]
    with pytest.raises(UserError, match="60 in 3 groups"):
        prepare(write_study(tmp_path, frame, {"group": "site"}, split={"outer": "groups", "folds": 5}))


def test_one_validation_row_weights_no_ensemble(tmp_path):
    with pytest.raises(UserError, match="Too few validation rows"):
        prepare(write_study(tmp_path, split={"validation": 0.01, "folds": 0}, ensemble="stacking"))


@pytest.mark.parametrize(
    ("rows", "split", "message"),
    [(20, {"folds": 50}, "Too few rows for 50 folds"), (7, {"folds": 2}, "Too few rows: 6 to train on")],
)
def test_too_few_rows_are_refused(tmp_path, rows, split, message):
    with pytest.raises(UserError, match=message):
        prepare(write_study(tmp_path, lab_table(rows), split=split))


def test_groups_that_replicates_tie_together_are_explained(tmp_path):
    frame = pd.concat([lab_table(12)] * 3, ignore_index=True)
    frame.insert(0, "site", np.repeat(list("ABC"), 12))
    with pytest.raises(UserError, match="keep_replicates: false"):
        prepare(write_study(tmp_path, frame, {"group": "site"}, split={"outer": "groups"}))


def default_split(folder, frame, dataset=(), **spec):
    return prepare(write_study(folder, frame, dataset, **{"split": None} | spec))


def by_site(sites, rows):
    frame = lab_table(rows)
    frame.insert(0, "site", [f"S{row % sites}" for row in range(rows)])
    return frame


@pytest.mark.parametrize(
    ("rows", "sites", "expected"),
    [
        (6, 0, (0, None, 5)),
        (60, 0, (0, 5, 5)),
        (60, 2, (0, 2, 2)),
        (60, 3, (0, 3, 3)),
        (60, 7, (0, 7, 7)),
        (3000, 0, (0.2, None, 5)),
        (3000, 100, (0, 5, 5)),
    ],
)
def test_the_default_split_follows_the_independent_rows(tmp_path, rows, sites, expected):
    frame = by_site(sites, rows) if sites else lab_table(rows)
    line = {"curve": {"params": {"x": "cement", "formula": "linear"}}}
    study = default_split(tmp_path, frame, {"group": ["site"] if sites else []}, models=line)
    assert (study.spec.split.test, study.spec.split.outer, study.spec.split.folds) == expected
    for split in study.partition.splits:
        assert not set(study.partition.blocks[split.train]) & set(study.partition.blocks[split.test])


@pytest.mark.parametrize("spec", [{"ranking": {"parts": ["train", "test"]}}, {"split": {"outer": 0}}])
def test_a_spec_that_cannot_have_outer_folds_keeps_a_fifth(tmp_path, spec):
    assert len(default_split(tmp_path, lab_table(), **spec).partition.main.test) == 12


def test_outer_groups_needs_groups(tmp_path):
    with pytest.raises(UserError, match=r"needs dataset\.group"):
        prepare(write_study(tmp_path, dataset={"group": []}, split={"outer": "groups"}))


@pytest.mark.parametrize("seed", range(10))
def test_neighbouring_mixes_go_to_different_folds(seed):
    grid = np.array([(cement, water) for cement in range(5) for water in range(5)], dtype=float)
    blocks = np.arange(25).repeat(3)
    folds = spread_neighbours(deal_folds(blocks, 5, seed), blocks, grid[blocks] * [1, 100])
    assert np.bincount(folds).tolist() == [15] * 5
    by_mix = folds[::3].reshape(5, 5)
    assert np.diff(by_mix, axis=0).all() and np.diff(by_mix, axis=1).all()


@pytest.mark.parametrize("seed", range(10))
def test_spreading_keeps_blocks_whole_and_sizes_within_those_dealt(seed):
    rng = np.random.default_rng(seed)
    blocks = rng.integers(20, size=90)
    X = np.where(rng.random((20, seed % 3)) < 0.2, np.nan, rng.integers(3, size=(20, seed % 3)))[blocks]
    dealt = deal_folds(blocks, 5, seed)
    folds = spread_neighbours(dealt, blocks, X)
    assert pd.Series(folds).groupby(blocks).nunique().max() == 1
    assert (
        np.bincount(dealt).min()
        <= np.bincount(folds).min()
        <= np.bincount(folds).max()
        <= np.bincount(dealt).max()
    )
