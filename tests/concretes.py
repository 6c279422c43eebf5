"""A synthetic concrete laboratory, whose laws are known."""

import numpy as np
import pandas as pd

STRENGTH_SD = 1.0
SLUMP_SD = 0.5


def strength(mixes, age):
    return 22 * (mixes["cement"] + mixes["slag"] * age / (age + 10)) / mixes["water"] * age / (age + 2)


def slump(mixes):
    return 0.2 * (mixes["water"] - 120) - 0.005 * mixes["cement"]


def gwp(mixes):
    return 0.9 * mixes["cement"] + 0.1 * mixes["slag"]


def random_concretes(count, seed=0):
    doses = np.random.default_rng(seed).integers([200, 0, 140], [500, 200, 210], (count, 3))
    return pd.DataFrame(doses, columns=["cement", "slag", "water"])


def concrete_table(mixes, seed=0):
    rng = np.random.default_rng(seed)
    mixes = mixes.assign(slump=slump(mixes) + rng.normal(0, SLUMP_SD, len(mixes)), gwp=gwp(mixes))
    table = mixes.merge(pd.DataFrame({"age": [1, 7, 28]}), how="cross")
    return table.assign(fc=strength(table, table["age"]) + rng.normal(0, STRENGTH_SD, len(table))).round(1)
