"""The share of held-out rows that the domain flags, on real tables with fixed folds.

python benchmarks/domain_flags.py FOLDER...
Each FOLDER holds CSV tables with a column `fold`, perhaps `group`, and the target last. No model is fitted.
"Without rules" is the domain of ranges, gaps and the envelope alone, as in run folders of format 1.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from geoml.columns import Column
from geoml.evaluation.domain import fit_domain


def coded(frame: pd.DataFrame) -> tuple[np.ndarray, list[Column]]:
    values, inputs = [], []
    for name, cells in frame.items():
        if pd.api.types.is_numeric_dtype(cells):
            values.append(cells)
            inputs.append(Column(str(name)))
        else:
            codes, levels = pd.factorize(cells)
            values.append(codes)
            inputs.append(Column(str(name), levels=tuple(levels)))
    return np.column_stack(values).astype(float), inputs


def flagged(table: pd.DataFrame) -> dict[str, float]:
    X, inputs = coded(table.iloc[:, :-1].drop(columns=["fold", "group"], errors="ignore"))
    without_rules, with_rules = np.zeros((2, len(X)), dtype=bool)
    for fold in table["fold"].unique():
        held = (table["fold"] == fold).to_numpy()
        groups = pd.factorize(table["group"][~held])[0] if "group" in table else None
        domain = fit_domain(X[~held], inputs, groups)
        with_rules[held] = domain.outside(X[held])
        without_rules[held] = replace(domain, rules=()).outside(X[held])
    return {"without rules, %": 100 * without_rules.mean(), "with rules, %": 100 * with_rules.mean()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    for folder in parser.parse_args().folders:
        board = pd.DataFrame(
            {path.stem: flagged(pd.read_csv(path)) for path in sorted(folder.glob("*.csv"))}
        ).T
        board.loc["mean"] = board.mean()
        board["rise"] = board["with rules, %"] - board["without rules, %"]
        print(board.round(1).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
