"""The kind `equation` against Operon on real tables, and on synthetic tables from ten classical laws.

python benchmarks/equations.py [FOLDER] [--tables NAME...] [--beam N] [--operon PYTHON] [--seeds N...]
FOLDER holds CSV tables whose first column is `fold` and whose last is the target. Operon's figures come from
equation-peers.tsv beside FOLDER, or with --operon are measured afresh. PYTHON is an interpreter with
peers/requirements-operon.txt installed. Without FOLDER, the laws and pure noise are run.
"""

import argparse
import subprocess
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from geoml.arrays import root_mean_square
from geoml.engine.threads import one_thread
from geoml.formula import parse
from geoml.models.base import Fit, Sample
from geoml.models.equations.kind import KIND, EquationParams
from geoml.optimizers.settings import OptimizerSettings

PEER = Path(__file__).parent / "peers" / "operon_fit.py"
ROWS = 100
NOISE = 0.05
NOISE_TABLES = 10  # for each seed
IDLE = {"idle_1": (1, 10), "idle_2": (20, 80)}
# Each law with the range of each input.
LAWS = {
    "Abrams": ("96/7^(w/c)", {"w": (150, 210), "c": (280, 480)}),
    "ACI 209": ("f28*t/(4 + 0.85*t)", {"f28": (20, 60), "t": (1, 90)}),
    "Bieniawski": ("9*ln(Q) + 44", {"Q": (0.1, 100)}),
    "Bolomey": ("24*((c + 0.4*fa)/w - 0.5)", {"c": (250, 450), "fa": (0, 150), "w": (150, 210)}),
    "Consoli": ("4e7*(n/C^0.28)^-3.3", {"n": (28, 45), "C": (1, 9)}),
    "Hardin": ("3230*(2.97 - e)^2/(1 + e)*sqrt(p)", {"e": (0.5, 1.2), "p": (25, 400)}),
    "Hoek-Brown": ("s3 + sc*sqrt(m*s3/sc + 1)", {"s3": (0, 40), "sc": (30, 200), "m": (7, 30)}),
    "Kozeny-Carman": ("5.5*d^2*e^3/(1 + e)", {"d": (0.1, 0.6), "e": (0.4, 0.9)}),
    "Mohr-Coulomb": ("c + s*tan(phi*pi/180)", {"c": (0, 50), "s": (50, 400), "phi": (20, 40)}),
    "SHANSEP": ("0.22*s*OCR^0.8", {"s": (30, 300), "OCR": (1, 8)}),
}


def fit(inputs: pd.DataFrame, y: np.ndarray, params: EquationParams) -> Fit:
    """As a run would fit it, with replicates in one block."""
    names: list[str] = []
    levels: list[str | None] = []
    columns = []
    for name, column in inputs.items():
        for level in [None] if pd.api.types.is_numeric_dtype(column) else sorted(set(column)):
            names.append(str(name))
            levels.append(level)
            columns.append(column if level is None else column == level)
    X = np.column_stack(columns).astype(float)
    blocks = np.unique(X, axis=0, return_inverse=True)[1]
    rows = np.arange(len(y))
    sample = Sample(X, y, tuple(names), tuple(levels), "y", blocks, False, rows, True, 0, OptimizerSettings())
    return KIND.fit_one(params, sample)


def by_hand(fitted: Fit, inputs: pd.DataFrame) -> np.ndarray:
    """The printed equation's values, with no clipping."""
    formula = parse(fitted.tables["equations"][0]["expression"], comparisons=True)
    return np.broadcast_to(formula.evaluate({name: inputs[name].to_numpy() for name in inputs}), len(inputs))


def score_table(path: Path, params: EquationParams) -> dict[str, float]:
    table = pd.read_csv(path)
    inputs = table.iloc[:, 1:-1]
    y = table.iloc[:, -1].to_numpy(float)
    predicted = np.empty(len(y))
    sizes = []
    start = time.process_time()
    for fold in table["fold"].unique():
        held = (table["fold"] == fold).to_numpy()
        fitted = fit(inputs[~held], y[~held], params)
        predicted[held] = by_hand(fitted, inputs[held])
        sizes.append(fitted.tables["equations"][0]["size"])
    seconds = (time.process_time() - start) / len(sizes)
    print(f"{path.stem}: {fit(inputs, y, params).tables['equations'][0]['equation']}")
    return {"rmse": root_mean_square(predicted - y), "size": float(np.mean(sizes)), "cpu_s": seconds}


def run_suite(folder: Path, names: list[str] | None, params: EquationParams, operon: Path | None) -> None:
    paths = [folder / f"{name}.csv" for name in names] if names else sorted(folder.glob("*.csv"))
    board = pd.DataFrame({path.stem: score_table(path, params) for path in paths}).T
    if operon:
        lines = [subprocess.check_output([operon, PEER, path], text=True).split() for path in paths]
        peers = pd.DataFrame(lines, board.index, board.columns).astype(float)
    else:
        peers = pd.read_csv(folder.resolve().parent / "equation-peers.tsv", sep="\t", index_col="table")
        peers = peers.query("peer == 'operon_40'")[board.columns]
    board = board.join(peers.add_prefix("operon_"))
    board["ratio"] = board["rmse"] / board["operon_rmse"]
    print(board.to_string(float_format="{:.4g}".format))
    mean = np.exp(np.log(board["ratio"]).mean())
    print(f"RMSE against Operon: {mean:.3f} (geometric mean), {board['ratio'].max():.3f} at worst")
    print(f"CPU a fit: {board['cpu_s'].mean():.2f} s against {board['operon_cpu_s'].mean():.2f} s")


def draw(ranges: dict[str, tuple[float, float]], rows: int, generator: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame({name: generator.uniform(*ends, rows) for name, ends in (ranges | IDLE).items()})


def recovers(name: str, proportional: bool, seed: int, params: EquationParams) -> bool:
    """The noise is 5 % of each result, or of their SD. The error is measured on new rows."""
    text, ranges = LAWS[name]
    generator = np.random.default_rng([seed, list(LAWS).index(name)])
    inputs = draw(ranges, ROWS, generator)
    new = draw(ranges, 20 * ROWS, generator)
    exact = parse(text).evaluate(dict(inputs))
    truth = parse(text).evaluate(dict(new))
    scatter = NOISE * (exact if proportional else exact.std())
    fitted = fit(inputs, exact + scatter * generator.normal(size=ROWS), params)
    error = root_mean_square(by_hand(fitted, new) - truth) / root_mean_square(scatter)
    print(f"  {name:14} {error:.2f} of the noise  {fitted.tables['equations'][0]['equation']}")
    return error < 0.5 and not set(fitted.chosen_inputs) & set(IDLE)


def run_laws(params: EquationParams, seeds: list[int]) -> None:
    for proportional in (True, False):
        print(f"Synthetic laws, with noise of {NOISE:.0%} of {'each result' if proportional else 'their SD'}")
        counts = [sum(recovers(name, proportional, seed, params) for name in LAWS) for seed in seeds]
        print(f"Recovered, of {len(LAWS)}, for each seed: {counts}")
    constants = 0
    for seed in product(seeds, range(NOISE_TABLES)):
        generator = np.random.default_rng(seed)
        inputs = draw(LAWS["Mohr-Coulomb"][1], ROWS, generator)
        constants += not fit(inputs, generator.normal(10, 1, ROWS), params).chosen_inputs
    print(f"Pure noise gives a constant {constants} times of {NOISE_TABLES * len(seeds)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--tables", nargs="+", metavar="NAME", help="default: every table")
    parser.add_argument("--beam", type=int, default=EquationParams().beam)
    parser.add_argument("--operon", type=Path, metavar="PYTHON")
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101, 102])
    options = parser.parse_args()
    params = EquationParams(beam=options.beam)
    if options.folder:
        run_suite(options.folder, options.tables, params, options.operon)
    else:
        run_laws(params, options.seeds)


if __name__ == "__main__":
    with one_thread():  # as in a run; idle threads of BLAS would count as CPU time
        main()
