"""The grout study as a user writes it today: scikit-learn, pyrenn, a plain jellyfish loop and joblib.

python benchmarks/peers/grout_study.py SPEC.json
The spec is the one that geoml runs; its table has a column `part`. Prints the ensemble's test scores as JSON.
pyrenn has only tanh layers that feed the next, so every network here is that, at the spec's sizes.
"""

import contextlib
import io
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyrenn
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import explained_variance_score, r2_score, root_mean_squared_error
from sklearn.model_selection import KFold, ParameterGrid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, MinMaxScaler
from sklearn.tree import DecisionTreeRegressor


def fit(kind, params, X, y, seed):
    """A function that predicts."""
    if kind == "cart":
        tree = DecisionTreeRegressor(max_depth=params["max_depth"], random_state=seed)
        return make_pipeline(KBinsDiscretizer(params["intervals"], encode="ordinal"), tree).fit(X, y).predict
    if kind == "rf":
        mtry = min(params["mtry"], X.shape[1])
        return RandomForestRegressor(params["ntree"], max_features=mtry, random_state=seed).fit(X, y).predict
    np.random.seed(seed)
    inputs, target = MinMaxScaler((-1, 1)).fit(X), MinMaxScaler((-1, 1)).fit(y[:, None])
    net = pyrenn.CreateNN([X.shape[1], *params["hidden"], 1])
    with contextlib.redirect_stdout(io.StringIO()):
        net = pyrenn.train_LM(inputs.transform(X).T, target.transform(y[:, None]).T, net, params["epochs"])
    return lambda new: target.inverse_transform(pyrenn.NNOut(inputs.transform(new).T, net)[:, None])[:, 0]


def study_candidate(kind, params, X, y, X_test, folds):
    """Predictions on train, cv and test. As in geoml, trees are refitted and networks averaged over folds."""
    cv, models = np.empty(len(y)), []
    for seed, (inside, outside) in enumerate(folds):
        models.append(fit(kind, params, X[inside], y[inside], seed))
        cv[outside] = models[-1](X[outside])
    if kind in ("cart", "rf"):
        models = [fit(kind, params, X, y, len(folds))]
    train, test = (np.mean([model(rows) for model in models], axis=0) for rows in (X, X_test))
    return {"train": train, "cv": cv, "test": test}


def best_by_frm(candidates, y):
    metrics = r2_score, lambda *pair: -root_mean_squared_error(*pair), explained_variance_score
    scores = [[metric(y, one[part]) for metric in metrics for part in ("train", "cv")] for one in candidates]
    return candidates[pd.DataFrame(scores).rank(method="dense").sum(axis=1).idxmax()]


def jellyfish(cost, size, population, iterations, beta, gamma):
    rng = np.random.default_rng(0)
    swarm = [rng.random(size)]
    for _ in range(population - 1):
        swarm.append(4 * swarm[-1] * (1 - swarm[-1]))
    swarm = np.array(swarm)
    costs = np.array([cost(x) for x in swarm])
    for t in range(1, iterations + 1):
        best, mean = swarm[costs.argmin()].copy(), swarm.mean(axis=0)
        for i, x in enumerate(swarm):
            control = abs((1 - t / iterations) * (2 * rng.random() - 1))
            if control >= 0.5:
                moved = x + rng.random(size) * (best - beta * rng.random() * mean)
            elif rng.random() > 1 - control:
                moved = x + gamma * rng.random()
            else:
                j = rng.integers(population)
                moved = x + rng.random(size) * (swarm[j] - x) * (1 if costs[j] <= costs[i] else -1)
            moved %= 1
            if (value := cost(moved)) < costs[i]:
                swarm[i], costs[i] = moved, value
    return swarm[costs.argmin()]


def main():
    spec = json.loads(Path(sys.argv[1]).read_text())
    table, target = pd.read_csv(spec["dataset"]["path"]), spec["dataset"]["target"]
    is_test = (table.pop("part") == "test").to_numpy()
    y, X = table.pop(target).to_numpy(float), table.to_numpy(float)
    X, y, X_test, y_test = X[~is_test], y[~is_test], X[is_test], y[is_test]
    folds = list(KFold(spec["split"]["folds"], shuffle=True, random_state=0).split(X))
    grid = [
        (kind, params | entry.get("params", {}))
        for kind, entry in spec["models"].items()
        for params in ParameterGrid(entry["grid"])
    ]
    results = Parallel(n_jobs=2)(delayed(study_candidate)(*one, X, y, X_test, folds) for one in grid)
    winners = [
        best_by_frm([result for (kind, _), result in zip(grid, results, strict=True) if kind == name], y)
        for name in spec["models"]
    ]
    cv, test = (np.column_stack([winner[part] for winner in winners]) for part in ("cv", "test"))
    search = {key: value for key, value in spec["optimizer"].items() if key != "name"}
    shares = jellyfish(lambda u: np.sqrt(np.mean((cv @ u / u.sum() - y) ** 2)), len(winners), **search)
    predicted = test @ shares / shares.sum()
    print(json.dumps({"r2": r2_score(y_test, predicted), "rmse": root_mean_squared_error(y_test, predicted)}))


if __name__ == "__main__":
    main()
