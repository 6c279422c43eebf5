"""The peer's side of ../tune_xgboost.py: python tune_xgboost.py TABLE POPULATION ROUNDS CORES.

The usual script of a paper: mealpy's GWO around cross_val_score. Prints the evaluations and the best RMSE.
"""

import sys

import numpy as np
from mealpy import GWO, FloatVar
from sklearn.model_selection import KFold, cross_val_score
from xgboost import XGBRegressor

RANGES = {"n_estimators": (50, 300), "max_depth": (2, 8), "learning_rate": (0.02, 0.3)}


def main():
    table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
    X, y = table[:, :-1], table[:, -1]
    population, rounds, cores = map(int, sys.argv[2:])
    folds = KFold(5, shuffle=True, random_state=0)
    errors = []

    def model_at(point):
        return XGBRegressor(
            n_estimators=round(point[0]), max_depth=round(point[1]), learning_rate=point[2], n_jobs=1
        )

    def rmse(point):
        scores = cross_val_score(
            model_at(point), X, y, cv=folds, scoring="neg_mean_squared_error", n_jobs=cores
        )
        errors.append(np.sqrt(-scores.mean()))
        return errors[-1]

    low, high = zip(*RANGES.values(), strict=True)
    problem = {"obj_func": rmse, "bounds": FloatVar(lb=low, ub=high), "minmax": "min", "log_to": None}
    best = GWO.OriginalGWO(epoch=rounds, pop_size=population).solve(problem, seed=0)
    model_at(best.solution).fit(X, y)
    print(len(errors), min(errors))


if __name__ == "__main__":
    main()
