"""Every kind, optimizer, command and Python function, at several sizes: CPU seconds (peak MB) of a process.

python benchmarks/wide.py [kinds optimizers commands] [--rows 50 500 5000 50000] [--inputs 5 100]
The tables are synthetic, from a law that no default was chosen on. Every run has --jobs 1. Kinds and
optimizers get two folds; the commands work on a default `models: auto` run.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from measure import GEOML, Measured, measure

from geoml.models import KINDS
from geoml.optimizers import ALGORITHMS

Timings = Iterator[tuple[str, Measured]]


def write_table(rows: int, inputs: int, path: Path) -> None:
    """A strength from five of the inputs, with 5 % scatter."""
    rng = np.random.default_rng(rows + inputs)
    X = rng.uniform(1, 10, (rows, inputs)).round(3)
    a, b, c, d, e = X.T[:5]
    law = 12 * a**0.8 / (1 + b / 4) * (1 - np.exp(-c / 3)) + 0.3 * (d - 5) ** 2 + 2 * np.minimum(e, 6)
    table = pd.DataFrame(X).add_prefix("x").assign(y=(law * rng.lognormal(0, 0.05, rows)).round(2))
    table.to_csv(path, index=False)


def write_spec(folder: Path, **settings: object) -> Path:
    (folder / "spec.yaml").write_text(json.dumps({"dataset": {"path": "lab.csv", "target": "y"}, **settings}))
    return folder / "spec.yaml"


def run(folder: Path, **settings: object) -> Measured:
    spec = write_spec(folder, **settings)
    return measure([GEOML, "run", spec, "--jobs", 1, "--no-report", "--out", folder])


def kinds(folder: Path) -> Timings:
    for kind in KINDS:
        params = {"formula": "a * x0^b / (1 + c*x1) * (1 - exp(-d*x2)) + e*x4"} if kind == "curve" else {}
        yield kind, run(folder, models={kind: {"params": params}}, split={"folds": 2})


def optimizers(folder: Path) -> Timings:
    """A power curve and a straight line at the default budget, and their weights."""
    models = {form: {"kind": "curve", "params": {"formula": form, "x": "x0"}} for form in ("power", "linear")}
    for name in ALGORITHMS:
        yield name, run(folder, models=models, split={"folds": 2}, optimizer=name, ensemble="weighted")


def commands(folder: Path) -> Timings:
    table, spec = folder / "lab.csv", write_spec(folder)
    done = run(folder)
    yield "run", done
    saved = done.stdout.strip()
    held = [f"--fix=x{index}=5.5" for index in (2, 3)]
    lines = {
        "init": [table, "--target", "y", "--output", folder / "first.yaml"],
        "check": [spec],
        "predict": [saved, table],
        "evaluate": [saved, table],
        "solve": [saved, "--at-least", 15, "--minimize", "x0 + x4", *held],
        "chart": [saved, "--x", "x0", "--output", folder / "chart.png"],
        "report": [saved],
        "compare": [saved, saved],
        "resume": [saved],
    }
    for name, words in lines.items():
        yield name, measure([GEOML, name, *words], statuses=(0, 3))
    prediction = f"import geoml, pandas; geoml.load({saved!r}).predict(pandas.read_csv({str(table)!r}))"
    yield "geoml.load.predict", measure([sys.executable, "-c", prediction])
    spec = write_spec(folder, models="ridge", split={"folds": 2})
    study = f"import geoml; geoml.run({str(spec)!r}, out={str(folder)!r}, jobs=1, report=False)"
    yield "geoml.run (ridge)", measure([sys.executable, "-c", study])


def main() -> None:
    groups = {group.__name__: group for group in (kinds, optimizers, commands)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", default=list(groups))
    parser.add_argument("--rows", type=int, nargs="+", default=[50, 500, 5000, 50_000])
    parser.add_argument("--inputs", type=int, nargs="+", default=[5, 100])
    options = parser.parse_args()
    sizes = list(product(options.inputs, options.rows))
    cells: dict[str, list[str]] = {}
    for (inputs, rows), group in product(sizes, options.groups):
        with tempfile.TemporaryDirectory() as folder:
            write_table(rows, inputs, Path(folder) / "lab.csv")
            for name, took in groups[group](Path(folder)):
                cells.setdefault(name, []).append(f"{took.cpu:.1f} ({took.peak_mb:.0f})")
                print(f"{rows} x {inputs}, {name}: {cells[name][-1]}", file=sys.stderr)
    print("| |", *(f"{rows:,} x {inputs} |" for inputs, rows in sizes))
    print("|---|" + "--:|" * len(sizes))
    for name, row in cells.items():
        print(f"| `{name}` |", *(f"{cell} |" for cell in row))


if __name__ == "__main__":
    main()
