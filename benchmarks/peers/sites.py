"""The peers of benchmarks/sites.py, as tab-separated `table`, `peer` and `rmse` of the logarithm.

python benchmarks/peers/sites.py FOLDER > peers.tsv
Run it in an environment of its own, from requirements-sites.txt. Only `catboost` has seen none of a site's
five tests. `catboost_offset` adds their mean error, `catboost_refit` is trained with them, `gpboost` has a
random intercept for the site, and `site_mean` is their mean. None is tuned.
"""

import sys
from pathlib import Path

import gpboost
import numpy as np
import pandas as pd
from catboost import CatBoostRegressor

GPBOOST_ROUNDS = 200
GPBOOST_SETTINGS = {"learning_rate": 0.05, "max_depth": 5, "num_threads": 1, "verbose": -1}


def predict_fold(train: pd.DataFrame, known: pd.DataFrame, scored: pd.DataFrame) -> pd.DataFrame:
    """The last column, `y`, is the logarithm of the target."""
    inputs = list(train.columns[3:-1])
    both = pd.concat([train, known])

    def catboost(rows: pd.DataFrame) -> CatBoostRegressor:
        model = CatBoostRegressor(verbose=0, thread_count=1, allow_writing_files=False)
        return model.fit(rows[inputs], rows["y"])

    def site_means(values: pd.Series) -> pd.Series:
        return scored["site"].map(values.groupby(known["site"]).mean())

    plain = catboost(train)
    intercepts = gpboost.GPModel(group_data=both["site"].to_numpy(), num_parallel_threads=1)
    rows = gpboost.Dataset(both[inputs].to_numpy(), both["y"].to_numpy())
    mixed = gpboost.train(GPBOOST_SETTINGS, rows, gp_model=intercepts, num_boost_round=GPBOOST_ROUNDS)
    answer = mixed.predict(scored[inputs].to_numpy(), group_data_pred=scored["site"].to_numpy())
    untested = plain.predict(scored[inputs])
    predictions = {
        "catboost": untested,
        "catboost_offset": untested + site_means(known["y"] - plain.predict(known[inputs])),
        "catboost_refit": catboost(both).predict(scored[inputs]),
        "gpboost": answer["response_mean"],
        "site_mean": site_means(known["y"]),
    }
    return pd.DataFrame(predictions, index=scored.index)


def main() -> None:
    print("table\tpeer\trmse")
    for path in sorted(Path(sys.argv[1]).glob("*.csv")):
        table = pd.read_csv(path)
        table["y"] = np.log(table.pop(table.columns[-1]))
        predicted = pd.concat(
            predict_fold(
                table.drop(rows.index), rows.query("role == 'known'"), rows.query("role == 'scored'")
            )
            for _, rows in table.groupby("fold")
        )
        errors = predicted.sub(table.loc[predicted.index, "y"], axis=0)
        for peer, rmse in np.sqrt((errors**2).mean()).items():
            print(f"{path.stem}\t{peer}\t{rmse:.4f}", flush=True)


if __name__ == "__main__":
    main()
