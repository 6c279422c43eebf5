"""Averages are known by their numbers. All tables here are synthetic."""

import numpy as np
import pandas as pd
import pytest
from data.tables import load, refusal, save

from geoml.errors import UserError


def replicates(random):
    """Sets of specimens, each as a frame."""
    size = random.integers(2, 6)
    for number in range(random.integers(4, 20)):
        cement = int(random.integers(2, 12))
        yield pd.DataFrame(
            {
                "Sample": [f"S{number}-{each}" for each in range(size)],
                "Soil": str(random.choice(["Clay", "Silt"])),
                "cement": cement,
                "w": (random.uniform(10, 30) + random.normal(0, 1, size)).round(1),
                "UCS": (100 * cement + 400 + random.normal(0, 90, size)).round(),
            }
        )


def summary(frame, label, statistic):
    numbers = frame[["cement", "w", "UCS"]].agg(statistic).round(1)
    return pd.DataFrame([{"Sample": label, "Soil": frame["Soil"].iloc[0], **numbers}])


def with_summaries(random):
    """A table, and the file rows of its specimens."""
    sets = list(replicates(random))
    style = random.choice(["none", "mean", "mean and SD", "own labels", "closing", "both"])
    parts = []
    for number, frame in enumerate(sets):
        parts.append(frame)
        if style in ("mean", "mean and SD", "own labels", "both"):
            parts.append(summary(frame, f"Mix {number} avg" if style == "own labels" else "Average", "mean"))
        if style == "mean and SD":
            parts.append(summary(frame, "SD", "std"))
    if style in ("closing", "both"):
        closing = random.permutation(["mean", "min", "max"]).tolist()
        parts += [summary(pd.concat(sets), name, name) for name in [*closing, "std"]]
    table = pd.concat(parts, ignore_index=True)
    return table, (np.flatnonzero(table["Sample"].str.match(r"S\d")) + 2).tolist()


def nonsense(random):
    return "".join(random.choice(list("bcdfgjkqvwxz"), 7))


def used_rows(table, target, folder):
    table.to_csv(folder / "lab.csv", index=False)
    return load(folder / "lab.csv", target, group=[]).file_rows.tolist()


@pytest.mark.parametrize("seed", range(40))
def test_the_specimens_are_used_whatever_they_are_called(seed, tmp_path):
    random = np.random.default_rng(seed)
    table, specimens = with_summaries(random)
    assert used_rows(table, "UCS", tmp_path) == specimens
    for name in ("Sample", "Soil"):
        table[name] = table[name].map({label: nonsense(random) for label in table[name].unique()})
    table.columns = [nonsense(random) for _ in table.columns]
    assert used_rows(table, table.columns[-1], tmp_path) == specimens


def test_coarse_numbers_are_seldom_taken_for_means(tmp_path):
    """Two correlated columns of whole numbers hold many a mean of the rows above by chance."""
    lost = 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        rating = random.integers(20, 70, 120)
        table = pd.DataFrame({"RMR": rating, "GSI": rating + random.integers(-8, 9, 120)})
        lost += len(used_rows(table, "GSI", tmp_path)) < 120
    assert lost <= 1


def test_statistics_above_the_table(tmp_path):
    specimens = pd.concat(replicates(np.random.default_rng(1)))
    table = pd.concat([summary(specimens, "甲", "mean"), summary(specimens, "乙", "max"), specimens])
    assert used_rows(table, "UCS", tmp_path) == list(range(4, len(table) + 2))


def test_a_stale_average_goes_with_the_others(tmp_path):
    sets = list(replicates(np.random.default_rng(2)))
    means = [summary(frame, "Średnia", "mean") for frame in sets]
    means[1]["UCS"] += 55
    table = pd.concat([part for pair in zip(sets, means, strict=True) for part in pair])
    assert len(used_rows(table, "UCS", tmp_path)) == sum(map(len, sets))


@pytest.mark.parametrize(
    ("column", "is_code"),
    [
        ([-999, -999, -3.5, 2, 8, 4.1, 7], True),
        ([-9999, 3.5, 2, 8, 4.1, 7, 6], True),
        ([9999, 9999, 35, 20, 80, 41, 70], True),
        ([-32768, -32768, 3.5, 2, 8, 4.1, 7], True),
        ([-9, -9, 35, 20, 80, 41, 70], True),
        ([-1, -1, 0, 0, 1, 1, 0], False),  # a designed experiment
        ([-1, -1, 0, 1, 2, 3, 5], False),  # a scale that passes through zero
        ([-20, -20, 4.5, 10, 22, 35, 22], False),  # curing temperatures
        ([999, 999, 850, 1020, 930, 760, 1100], False),
    ],
)
def test_codes_for_no_data(column, is_code, tmp_path):
    table = pd.DataFrame({"x": column, "UCS": [31, 47, 22, 58, 36, 64, 29]})
    if is_code:
        with pytest.raises(UserError, match="looks like a code for no data"):
            used_rows(table, "UCS", tmp_path)
    else:
        assert len(used_rows(table, "UCS", tmp_path)) == 7


@pytest.mark.parametrize("label", ["Keskiarvo", "Mix {} avg"])
def test_averages_too_coarse_to_prove_need_a_choice(label, tmp_path):
    lines = ["Sample,cement,UCS"]
    for mix, (cement, mean) in enumerate([(2, 5), (4, 6), (8, 8)]):
        lines += [f"S{mix}-{each},{cement},{mean + gap}" for each, gap in enumerate([1, -1, 0])]
        lines.append(f"{label.format(mix)},{cement},{mean}")
    path = save(tmp_path, "\n".join(lines))
    assert "cell A5" in refusal(path)
    assert len(load(path, exclude={f"row {row}": "an average" for row in (5, 9, 13)}).y) == 9
    assert len(load(path, keep_summaries=True).y) == 12
    lines[-1] += "0"  # the name then belongs to a row that is no average
    assert len(load(save(tmp_path, "\n".join(lines))).y) == 12
