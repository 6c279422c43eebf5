"""A synthetic laboratory of a few soils, each tested with its own doses, whose strength follows a known law.

The porosity/cement index is computed from the dose, the compaction and the soil's grains. The table has the
index, but not the grains. The law is of the true index, whatever index a proposal states.
"""

import itertools

import numpy as np
import pandas as pd
from scipy import stats

SCATTER = 0.06  # of a specimen's logarithm
DOSES = [(1, 2, 3, 4), (3, 6, 9), (5,), (3, 5, 7), (8, 10), (5, 7)]
CEMENT_GRAINS = 3.15


class CementedSoils:
    def __init__(self, seed, count=6, dose_power=1.0):
        self.rng = rng = np.random.default_rng(seed)
        self.dose_power = dose_power
        self.soils = pd.DataFrame(
            {
                "soil": list("ABCDEF")[:count],
                "LL": rng.uniform(25, 60, count).round(1),
                "fines": rng.uniform(20, 95, count).round(1),
                "densest": rng.uniform(1.45, 2.0, count),
                "grains": rng.uniform(2.6, 2.8, count),
                "quality": rng.lognormal(0, 0.3, count),
            }
        )

    def table(self):
        rows = [
            (soil, dose, round(self.rng.uniform(low, low + 0.05), 3))
            for soil, doses in zip(self.soils["soil"], DOSES, strict=False)
            for dose, low in itertools.product(doses, (0.86, 0.92, 0.98))
        ]
        mixes = pd.DataFrame(rows, columns=["soil", "cement", "compaction"])
        mixes = mixes.merge(self.soils[["soil", "LL", "fines"]])
        table = mixes.merge(pd.DataFrame({"age": [7, 28]}), how="cross")
        table["index"] = self.index(table)
        table["qu"] = (self.strength(table) * self.rng.lognormal(0, SCATTER, len(table))).round()
        return table

    def index(self, mixes):
        porosity, cement = self._volumes(mixes)
        return porosity / cement**self.dose_power

    def strength(self, mixes):
        porosity, cement = self._volumes(mixes)
        maturity = mixes["age"] / (5 + mixes["age"])
        return 1500 * self._soil_of(mixes)["quality"] * (35 / porosity) ** 2 * (cement / 3) ** 0.9 * maturity

    def chance(self, mixes, strength):
        """That a new specimen is so strong."""
        return stats.norm.cdf(np.log(self.strength(mixes) / strength) / SCATTER)

    def _volumes(self, mixes):
        """Of the voids and of the cement, in per cent."""
        soil = self._soil_of(mixes)
        dry_soil = mixes["compaction"] * soil["densest"] / (1 + mixes["cement"] / 100)
        cement = dry_soil * mixes["cement"] / CEMENT_GRAINS
        return 100 - 100 * dry_soil / soil["grains"] - cement, cement

    def _soil_of(self, mixes):
        key = ["soil"] if "soil" in mixes else ["LL", "fines"]
        return mixes[key].merge(self.soils, how="left").set_axis(mixes.index)
