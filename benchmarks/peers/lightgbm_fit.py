"""One fit of LightGBM with monotone constraints, and its predictions.

python lightgbm_fit.py TRAIN.csv TEST.csv PREDICTED.csv SIGNS
The last column of TRAIN.csv is the target. SIGNS is JSON, such as {"age": 1, "water": -1}.
Its defaults suit long tables, so the leaf size and the rounds are chosen on five folds of the training rows.
"""

import json
import sys

import lightgbm
import numpy as np
import pandas as pd

LEAF_SIZES = (2, 5, 20)
MOST_ROUNDS = 1000
PATIENCE = 50


def main(train_path: str, test_path: str, output: str, signs: str) -> None:
    train = pd.read_csv(train_path)
    target = train.pop(train.columns[-1])
    X = pd.get_dummies(train, dtype=float)
    test = pd.get_dummies(pd.read_csv(test_path), dtype=float).reindex(columns=X.columns, fill_value=0)
    shared = {
        "monotone_constraints": [json.loads(signs).get(name, 0) for name in X],
        "monotone_constraints_method": "advanced",
        "num_threads": 1,
        "verbose": -1,
    }
    trials = []
    for size in LEAF_SIZES:
        params = shared | {"min_data_in_leaf": size}
        stop = lightgbm.early_stopping(PATIENCE, verbose=False)
        rows = lightgbm.Dataset(X.to_numpy(), target)
        scores = lightgbm.cv(params | {"metric": "l2"}, rows, MOST_ROUNDS, stratified=False, callbacks=[stop])
        errors = scores["valid l2-mean"]
        trials.append((min(errors), int(np.argmin(errors)) + 1, params))
    _, rounds, params = min(trials, key=lambda trial: trial[0])
    model = lightgbm.train(params, lightgbm.Dataset(X.to_numpy(), target), rounds)
    pd.Series(model.predict(test.to_numpy()), name="predicted").to_csv(output, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
