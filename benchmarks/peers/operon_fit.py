"""Operon on one table's folds: the best fit on its front with a size of 40 or less.

python operon_fit.py TABLE.csv
Prints the RMSE over all rows, the mean size, and the mean CPU seconds of a fit. Predictions are clipped to
the training range, which helps it.
"""

import re
import sys
import time

import numpy as np
import pandas as pd
from pyoperon.sklearn import SymbolicRegressor

MAX_SIZE = 40
TOKEN = re.compile(r"(?:(?<=\()-)?\d+\.?\d*(?:e[-+]?\d+)?|\w+|[-+*/^]")


def size(solution: dict) -> int:
    return len(TOKEN.findall(solution["model"]))


def main() -> None:
    table = pd.read_csv(sys.argv[1])
    X = pd.get_dummies(table.iloc[:, 1:-1]).to_numpy(float)
    y = table.iloc[:, -1].to_numpy(float)
    predicted = np.empty(len(y))
    sizes = []
    start = time.process_time()
    for fold in table["fold"].unique():
        held = (table["fold"] == fold).to_numpy()
        model = SymbolicRegressor(
            allowed_symbols="add,sub,mul,div,exp,log,sqrt,pow,square,constant,variable",
            objectives=["r2", "length"],
            population_size=1000,
            max_evaluations=500_000,
            max_length=20,
            optimizer_iterations=1,
            n_threads=1,
            random_state=0,
        ).fit(X[~held], y[~held])
        small = [each for each in model.pareto_front_ if size(each) <= MAX_SIZE]
        best = min(small, key=lambda each: each["mean_squared_error"])
        values = np.nan_to_num(model.evaluate_model(best["tree"], X[held]), nan=y[~held].mean())
        predicted[held] = values.clip(y[~held].min(), y[~held].max())
        sizes.append(size(best))
    seconds = (time.process_time() - start) / len(sizes)
    print(np.sqrt(np.mean((predicted - y) ** 2)), np.mean(sizes), seconds)


if __name__ == "__main__":
    main()
