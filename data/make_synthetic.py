"""Write the synthetic tables of the examples: python data/make_synthetic.py [FOLDER].

No row is a measurement. The stand-ins for three unpublished tables have the summary statistics listed
in README.md. RandomState is used because numpy keeps its streams the same from version to version.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

# Water to grout, Stratabinder, BU-100 and fly ash, all in per cent.
GROUT_MIXES = [
    *[(water, 100, 0, 0) for water in (30, 32, 35, 38, 40, 42)],
    *[(36, 100 - ash, 0, ash) for ash in (5, 10, 15, 20, 25, 30)],
    *[(water, 0, 100, 0) for water in (22, 25, 30)],
]


def grout() -> pd.DataFrame:
    """Abrams' law times a hyperbolic gain with age, which fly ash delays, with 4 % scatter."""
    random = np.random.RandomState(0)
    cubes = [(days, *mix) for mix in GROUT_MIXES for days in (1, 7, 14, 21, 28)]
    table = pd.DataFrame(cubes, columns=["CT", "WG", "GS", "GBU", "GF"])
    table = table.drop(random.choice(len(table), 2, replace=False))
    mature = np.exp(-0.0523 * table.WG - 0.0054 * table.GBU + 0.004 * table.GF)
    gain = table.CT / (table.CT + 1.5 + 0.03 * table.GF)
    strength = mature * gain * (1 + 0.04 * random.standard_normal(len(table)))
    return table.assign(UCS=np.interp(strength, (strength.min(), strength.max()), (22.58, 90.32)).round(2))


def gsi() -> pd.DataFrame:
    random = np.random.RandomState(0)
    rmr = with_moments(random.beta(1.4, 1.5, 150), 19, 68, mean=42.23, sd=12.66).round()
    index = with_correlations(rmr[:, None], [0.9542**0.5], random.standard_normal(150))
    rating = with_moments(index, 22, 73, mean=46.89, sd=13.29).round()
    return pd.DataFrame({"RMR": rmr, "GSI": rating}).astype(int)


def soil() -> pd.DataFrame:
    random, rows = np.random.RandomState(0), 187
    plastic = with_moments(random.lognormal(0, 0.6, rows), 12, 58.2, mean=22.7, sd=9.4).round(1)
    liquid = with_moments(plastic + random.gamma(2, 9, rows), 18, 102, mean=39.5, sd=16.7).round(1)
    plastic = plastic.clip(liquid - 70, liquid).round(1)
    plasticity = (liquid - plastic).round(1)
    binder = random.choice(
        [0, 3, 4, 5, 6, 7, 8, 10, 15, 30], rows, p=np.r_[6, 8, 12, 18, 30, 7, 7, 6, 4, 2] / 100
    )
    cement = (binder * random.choice([1, 0.5, 0], rows, p=[0.5, 0.2, 0.3])).round()
    lime = binder - cement
    # What the correlations leave open is part scatter, part the diminishing return on binder.
    rest = random.standard_normal(rows) + 2.5 * np.sqrt(cement + 0.5 * lime)
    inputs = np.column_stack([cement, lime, plastic, plasticity])
    index = with_correlations(inputs, [0.33, -0.19, -0.35, -0.39], rest)
    return pd.DataFrame(
        {
            "soil_pct": 100 - binder,
            "cement_pct": cement.astype(int),
            "lime_pct": lime.astype(int),
            "LL": liquid,
            "PL": plastic,
            "PI": plasticity,
            "UCS_kPa": with_moments(index, 55, 5400, mean=2314, sd=1162).round().astype(int),
        }
    )


def clay_samples(random: np.random.RandomState, depth: np.ndarray, strength_ratio: float) -> pd.DataFrame:
    """One site: su = ratio * stress * OCR^0.8 (SHANSEP), with a crust and its own cone factor."""
    count = len(depth)
    plasticity = random.lognormal(np.log(32), 0.35) * random.lognormal(0, 0.15, count)
    stress = 8 + random.uniform(5, 8) * depth
    ocr = random.lognormal(0.35, 0.25) * (1 + random.uniform(0.5, 3) * np.exp(-depth / 2.5))
    strength = strength_ratio * (plasticity / 32) ** 0.15 * stress * ocr**0.8
    cone_factor = random.lognormal(np.log(14), 0.15) * 0.25 / strength_ratio
    water = (20 + 0.9 * plasticity) * (strength / 30) ** -0.15
    columns = {
        "depth (m)": depth,
        "stress (kPa)": stress,
        "PI (%)": plasticity,
        "w (%)": water * random.lognormal(0, 0.08, count),
        "OCR": ocr * random.lognormal(0, 0.1, count),
        "qnet (kPa)": cone_factor * strength * random.lognormal(0, 0.08, count),
        "su (kPa)": strength * random.lognormal(0, 0.12, count),
    }
    return pd.DataFrame(columns).round(dict.fromkeys(columns, 1) | {"OCR": 2, "qnet (kPa)": 0})


def clays() -> pd.DataFrame:
    """A database of 50 sites, each of which ran only some of the tests, and those on only some samples."""
    random = np.random.RandomState(0)
    sites = []
    for number in range(1, 51):
        depth = np.sort(random.uniform(1, random.uniform(10, 30), random.randint(6, 25)))
        site = clay_samples(random, depth, strength_ratio=random.lognormal(np.log(0.25), 0.2))
        for tests, share in ((["PI (%)", "w (%)"], 0.8), (["OCR"], 0.5), (["qnet (kPa)"], 0.35)):
            is_run = random.uniform() < share
            site.loc[(random.uniform(size=len(site)) > 0.85) | (not is_run), tests] = np.nan
        site.insert(0, "site", f"Site {number}")
        sites.append(site)
    return pd.concat(sites)


def quay() -> pd.DataFrame:
    """A weak site beside `clays`: two boreholes with index tests, one with a cone, and five strengths."""
    random = np.random.RandomState(1)
    site = clay_samples(random, np.r_[np.arange(2, 19, 1.5), np.arange(2.5, 16, 1.5)], strength_ratio=0.18)
    site.insert(0, "borehole", ["BH1"] * 12 + ["BH2"] * 9)
    site.insert(0, "site", "Quay")
    site["OCR"] = np.nan
    site.loc[site.borehole == "BH2", "qnet (kPa)"] = np.nan
    site.loc[~site.index.isin([1, 5, 9, 14, 18]), "su (kPa)"] = np.nan
    return site


def standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)


def with_moments(values: np.ndarray, low: float, high: float, mean: float, sd: float) -> np.ndarray:
    """`values` in the same order, with this range, mean and standard deviation."""
    for _ in range(100):
        values = (mean + sd * standardised(values)).clip(low, high)
        values[[values.argmin(), values.argmax()]] = low, high
    return values


def with_correlations(inputs: np.ndarray, correlations: list[float], rest: np.ndarray) -> np.ndarray:
    """A column with these correlations with `inputs`, and otherwise shaped like `rest`."""
    z, rest = standardised(inputs), standardised(rest)
    slopes = np.linalg.solve(z.T @ z / (len(z) - 1), correlations)
    unrelated = standardised(rest - z @ np.linalg.lstsq(z, rest)[0])
    return z @ slopes + np.sqrt(1 - slopes @ correlations) * unrelated


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    for make in (grout, gsi, soil, clays, quay):
        make().to_csv(folder / f"{make.__name__}_synthetic.csv", index=False, lineterminator="\n")
