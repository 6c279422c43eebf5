"""Synthetic databases of many sites, whose law is known."""

import numpy as np
import pandas as pd

BETWEEN = 0.5  # the SD of a site's offset in ln su
WITHIN = 0.15
INPUTS = ["stress", "LL", "PI"]
MODELS = {"multilevel": {"params": {"ntree": 8}}}


def database(sites=40, rows=12, blanks=0.0, between=BETWEEN, seed=0, prefix="S"):
    """ln su = 0.6 ln stress + 0.4 (the plasticity that LL and PI both measure) + offset + noise."""
    rng = np.random.default_rng(seed)
    count = sites * rows
    site = np.repeat(np.arange(sites), rows)
    stress = np.exp(rng.normal(4.5, 0.7, count))
    plasticity = rng.normal(size=count)
    offsets = rng.normal(0, between, sites)
    su = stress**0.6 * np.exp(0.4 * plasticity + offsets[site] + rng.normal(0, WITHIN, count))
    frame = pd.DataFrame(
        {
            "Site": [f"{prefix}{number}" for number in site],
            "stress": stress,
            "LL": 60 * np.exp(0.3 * plasticity + rng.normal(0, 0.03, count)),
            "PI": 30 * np.exp(0.4 * plasticity + rng.normal(0, 0.04, count)),
        }
    )
    frame[INPUTS] = frame[INPUTS].mask(rng.random((count, len(INPUTS))) < blanks)
    return frame.assign(su=su).round(3)


def rmse(answer):
    return np.sqrt(np.mean(np.log(answer["predicted"] / answer["su"]) ** 2))


def coverage(answer):
    return answer["su"].between(answer["lower"], answer["upper"]).mean()


def widths(answer):
    return np.log(answer["upper"] / answer["lower"]).to_numpy()
