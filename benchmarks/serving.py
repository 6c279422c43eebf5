"""Predicting a long table, the report and `knn`, beside another checkout of geoml.

python benchmarks/serving.py [predict report knn] [--against CHECKOUT] [--repeats 3]
Each checkout works on the run that it makes of its own configs/concrete.yaml. The two take turns, on two
cores, and a time is the median of whole processes.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from measure import GEOML, ROOT, Measured, measure

PREDICTED_ROWS = 100_000
KNN_ROWS = (5000, 50_000)
Timings = Iterator[tuple[str, float, float]]  # the work, its wall time and its CPU time


class Checkout:
    def __init__(self, path: Path, scratch: Path) -> None:
        self._path = path.resolve()
        self._scratch = scratch
        self._concrete = ["run", self._path / "configs" / "concrete.yaml", "--out", scratch]
        self._run: str | None = None

    def _geoml(self, *words: object) -> Measured:
        return measure(["env", f"PYTHONPATH={self._path}", GEOML, *words], cores=2)

    def predict(self) -> Timings:
        self._run = self._run or self._geoml(*self._concrete, "--no-report").stdout.strip()
        took = self._geoml("predict", self._run, self._scratch / "new.csv")
        yield f"`predict`, {PREDICTED_ROWS:,} rows", took.wall, took.cpu

    def report(self) -> Timings:
        bare = self._geoml(*self._concrete, "--no-report")
        full = self._geoml(*self._concrete)
        yield "What the report adds to the run", full.wall - bare.wall, full.cpu - bare.cpu
        took = self._geoml("report", bare.stdout.strip())
        yield "`geoml report`", took.wall, took.cpu

    def knn(self) -> Timings:
        for rows in KNN_ROWS:
            spec = self._scratch / f"knn_{rows}.yaml"
            took = self._geoml("run", spec, "--no-report", "--out", self._scratch)
            yield f"A run of `knn`, {rows:,} synthetic rows of 3 inputs", took.wall, took.cpu


def write_tables(scratch: Path) -> None:
    """The rows to predict are tested mixes with 3 % scatter in every input, so that no two are alike."""
    rng = np.random.default_rng(0)
    inputs = pd.read_csv(ROOT / "data" / "concrete.csv").drop(columns="compressive_strength")
    new = inputs.sample(PREDICTED_ROWS, replace=True, random_state=0)
    (new * rng.lognormal(0, 0.03, new.shape)).round(2).to_csv(scratch / "new.csv", index=False)
    for rows in KNN_ROWS:
        table = pd.DataFrame(rng.uniform(1, 10, (rows, 3)).round(3), columns=["a", "b", "c"])
        table["y"] = (table.a * np.sqrt(table.b) + table.c + rng.normal(size=rows)).round(2)
        table.to_csv(scratch / f"knn_{rows}.csv", index=False)
        dataset = {"path": f"knn_{rows}.csv", "target": "y"}
        spec = {"dataset": dataset, "models": {"knn": {}}, "split": {"test": 0.25}}
        (scratch / f"knn_{rows}.yaml").write_text(json.dumps(spec))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", nargs="*", default=["predict", "report", "knn"])
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    paths = [ROOT, options.against] if options.against else [ROOT]
    times: dict[str, list[list[tuple[float, float]]]] = {}  # by work, checkout and repeat
    with tempfile.TemporaryDirectory() as scratch:
        write_tables(Path(scratch))
        checkouts = [Checkout(path, Path(scratch)) for path in paths]
        for work in options.work:
            for side, checkout in list(enumerate(checkouts)) * options.repeats:
                for name, wall, cpu in getattr(checkout, work)():
                    times.setdefault(name, [[] for _ in paths])[side].append((wall, cpu))
    print("| Work | Wall (CPU), s | The other checkout | Ratio |\n|---|--:|--:|--:|")
    for name, sides in times.items():
        medians = [[median(each) for each in zip(*side, strict=True)] for side in sides]
        cells = [f"{wall:.2f} ({cpu:.2f})" for wall, cpu in medians]
        if options.against:
            cells.append(f"{medians[1][0] / medians[0][0]:.1f}x")
        print(f"| {name} |", *(f"{cell} |" for cell in cells))


if __name__ == "__main__":
    main()
