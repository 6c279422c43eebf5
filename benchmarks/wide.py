"""Every kind, optimizer, command and Python function, at several sizes: CPU seconds (peak MB) of a process.

python benchmarks/wide.py [kinds optimizers commands sites] [--rows 50 500 5000] [--inputs 5 100]
The tables are synthetic, from a law that no default was chosen on. Every run has --jobs 1. Kinds and
optimizers get two folds; commands and functions work on a default `models: auto` run, and those of `sites`
on one with sites, blanks and two targets. Whatever reads a table gets one as long as the first.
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
ANSWERED = (0, 3)  # exit statuses: `solve` may find that nothing meets the requirements
SINGLE_ROWS = 200
ROWS_A_SITE = 10
BLANK_SHARE = 0.15


def write_table(rows: int, inputs: int, path: Path, seed: int = 0) -> None:
    """A strength from five of the inputs, with 5 % scatter."""
    rng = np.random.default_rng(rows + inputs + seed)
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


def timed_commands(lines: dict[str, list[object]]) -> Timings:
    """A name begins with its command."""
    for name, words in lines.items():
        yield name, measure([GEOML, name.split()[0].rstrip(","), *words], statuses=ANSWERED)


def commands(folder: Path) -> Timings:
    table = folder / "new.csv"
    done = run(folder)
    yield "run", done
    saved = done.stdout.strip()
    held = [f"--fix=x{index}=5.5" for index in (2, 3)]
    design = [saved, "--require", "y >= 15", "--minimize", "x0 + x4", *held]
    chart = [saved, "--x", "x0", "--output", folder / "chart.png"]
    yield from timed_commands(
        {
            "init": [table, "--target", "y", "--output", folder / "first.yaml"],
            "check": [write_spec(folder)],
            "predict": [saved, table],
            "predict to .xlsx": [saved, table, "--design", 0.05, "--output", folder / "answer.xlsx"],
            "evaluate": [saved, table],
            "evaluate --figures": [saved, table, "--figures", folder / "validation"],
            "update": [saved, table],
            "solve": design,
            "solve --trade-off": [*design, "--trade-off", folder / "trade_off.png"],
            "suggest": design,
            "suggest --from": [saved, "--require", "y >= 15", "--from", table],
            "chart": chart,
            "chart --y": [*chart, "--y", "x1"],
            "chart --profile": [*chart, "--profile", table],
            "report": [saved],
            **{
                f"report --format {name}": [saved, "--format", name] for name in ("png", "pdf", "tiff", "eps")
            },
            "report --format docx": [saved, "--format", "docx"],
            "compare": [saved, saved],
            "resume": [saved],
        }
    )
    yield from functions(folder, saved)


def functions(folder: Path, saved: str) -> Timings:
    ridge = {"dataset": {"target": "y"}, "models": "ridge", "split": {"folds": 2}}
    design = "'y >= 15', minimize='x0 + x4', fix=['x2=5.5', 'x3=5.5']"
    one_by_one = f"for row in range({SINGLE_ROWS}): model.predict(X.iloc[[row % len(X)]])"
    regressor = "model = geoml.Regressor(models='ridge', n_jobs=1).fit(X, frame.y)"
    load = f"model = geoml.load({saved!r})"
    programs = {
        "geoml.load": [load],
        "run.predict": [load, "model.predict(X)"],
        f"run.predict, {SINGLE_ROWS} single rows": [load, one_by_one],
        "run.evaluate": [load, "model.evaluate(frame)"],
        "run.update": [load, "model.update(frame)"],
        "run.solve": [load, f"model.solve({design})"],
        "run.suggest": [load, f"model.suggest({design})"],
        "geoml.run(data=), ridge": [f"geoml.run({ridge}, data=frame, jobs=1, report=False)"],
        "Regressor.fit, ridge": [regressor],
        f"Regressor.fit and {SINGLE_ROWS} single rows": [regressor, one_by_one],
    }
    opening = ["import geoml, pandas", "frame = pandas.read_csv('new.csv')", "X = frame.drop(columns='y')"]
    for name, lines in programs.items():
        yield name, measure([sys.executable, "-c", "\n".join([*opening, *lines])], cwd=folder)


def sites(folder: Path) -> Timings:
    table = folder / "sites.csv"
    frame = pd.read_csv(folder / "lab.csv")
    rng = np.random.default_rng(0)
    site = np.arange(len(frame)) // ROWS_A_SITE
    frame["y"] = (frame.y * rng.lognormal(0, 0.2, site.max() + 1)[site]).round(2)
    frame["z"] = (20 + frame.x1 * np.sqrt(frame.x4) + rng.normal(size=len(frame))).round(2)
    frame[["x2", "x3"]] = frame[["x2", "x3"]].mask(rng.random((len(frame), 2)) < BLANK_SHARE)
    frame.assign(site=[f"site {number}" for number in site]).to_csv(table, index=False)
    done = run(folder, dataset={"path": table.name, "target": ["y", "z"], "site": "site", "missing": "model"})
    yield "run, sites and two targets", done
    saved = done.stdout.strip()
    further = folder / "further.csv"
    new = pd.read_csv(folder / "new.csv", nrows=ROWS_A_SITE)
    new.assign(z=frame.z, site="a new site").to_csv(further, index=False)
    design = [saved, "--require", "y >= 12", "--require", "z >= 25", "--minimize", "x0 + x4"]
    yield from timed_commands(
        {
            "predict, sites and two targets": [saved, table],
            "predict, a new site": [saved, further],
            "evaluate, sites and two targets": [saved, table],
            "update, a new site": [saved, further],
            "solve, two targets": design,
            "suggest, two targets": design,
            "report, sites and two targets": [saved],
        }
    )


def main() -> None:
    groups = {group.__name__: group for group in (kinds, optimizers, commands, sites)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", default=list(groups))
    parser.add_argument("--rows", type=int, nargs="+", default=[50, 500, 5000])
    parser.add_argument("--inputs", type=int, nargs="+", default=[5, 100])
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the tables and runs there")
    options = parser.parse_args()
    sizes = list(product(options.inputs, options.rows))
    cells: dict[str, list[str]] = {}
    for (inputs, rows), group in product(sizes, options.groups):
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)).resolve() / f"{group}_{rows}x{inputs}"
            folder.mkdir(parents=True)
            write_table(rows, inputs, folder / "lab.csv")
            write_table(rows, inputs, folder / "new.csv", seed=1)
            for name, took in groups[group](folder):
                cells.setdefault(name, []).append(f"{took.cpu:.1f} ({took.peak_mb:.0f})")
                print(f"{rows} x {inputs}, {name}: {cells[name][-1]}", file=sys.stderr)
    print("| |", *(f"{rows:,} x {inputs} |" for inputs, rows in sizes))
    print("|---|" + "--:|" * len(sizes))
    for name, row in cells.items():
        print(f"| `{name}` |", *(f"{cell} |" for cell in row))


if __name__ == "__main__":
    main()
