"""One fit of AutoGluon and its predictions, on one thread. Prints their CPU seconds, imports excluded.

python autogluon_fit.py TRAIN.csv TEST.csv PREDICTED.csv
The last column of TRAIN.csv is the target.
"""

import os
import sys
import tempfile
from importlib import import_module

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

# AutoGluon imports these while it fits, which would count against it.
LAZY_IMPORTS = ("torch", "torch._dynamo", "lightgbm", "catboost", "xgboost", "sklearn.ensemble")
MODELS = ("GBM", "CAT", "XGB", "RF", "XT", "NN_TORCH")


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def main(train_path: str, test_path: str, output: str) -> None:
    import pandas as pd
    from autogluon.tabular import TabularPredictor
    from autogluon.tabular.configs.hyperparameter_configs import get_hyperparameter_config

    for module in LAZY_IMPORTS:
        import_module(module)
    train, test = pd.read_csv(train_path), pd.read_csv(test_path)
    defaults = get_hyperparameter_config("default")
    with tempfile.TemporaryDirectory() as folder:
        start = cpu_seconds()
        predictor = TabularPredictor(train.columns[-1], problem_type="regression", path=folder, verbosity=0)
        predictor.fit(
            train,
            hyperparameters={model: defaults[model] for model in MODELS},
            num_bag_folds=5,
            num_stack_levels=0,
            time_limit=60,
            num_cpus=1,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        predicted = predictor.predict(test)
        seconds = cpu_seconds() - start
    predicted.rename("predicted").to_csv(output, index=False)
    print(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
