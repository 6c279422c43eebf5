"""BoTorch's constrained qLogNEI in a synthetic laboratory: one CSV line for each seed.

    python benchmarks/peers/botorch_batches.py LABORATORY [--seeds 20] > botorch.csv

Run it in a venv with requirements-botorch.txt. Each requirement has its own SingleTaskGP with BoTorch's
defaults, and the cost is given exactly, as it is to geoml.
"""

import argparse
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from botorch.acquisition.logei import qLogNoisyExpectedImprovement
from botorch.acquisition.objective import GenericMCObjective
from botorch.fit import fit_gpytorch_mll
from botorch.models import ModelList, SingleTaskGP
from botorch.models.deterministic import GenericDeterministicModel
from botorch.optim import optimize_acqf
from gpytorch.mlls import ExactMarginalLogLikelihood

sys.path.insert(0, str(Path(__file__).parents[1]))
from laboratories import BATCH_SIZE, BATCHES, LABORATORIES, Laboratory


def propose(laboratory: Laboratory, table: pd.DataFrame) -> pd.DataFrame:
    low, high = torch.tensor(list(laboratory.ranges.values()), dtype=torch.double).T
    prices = torch.tensor([laboratory.prices.get(name, 0) for name in laboratory.ranges], dtype=torch.double)
    models = []
    constraints = []
    for index, need in enumerate(laboratory.needs):
        rows = table[table["age"] == need.age] if need.age else table.drop_duplicates(list(laboratory.ranges))
        X = (torch.tensor(rows[list(laboratory.ranges)].to_numpy()) - low) / (high - low)
        model = SingleTaskGP(X, torch.tensor(rows[[need.target]].to_numpy()))
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        models.append(model)
        if np.isfinite(need.low):
            constraints.append(lambda Y, index=index, need=need: need.low - Y[..., index])
        if np.isfinite(need.high):
            constraints.append(lambda Y, index=index, need=need: Y[..., index] - need.high)
    cost = GenericDeterministicModel(lambda shares: ((low + shares * (high - low)) @ prices)[..., None])
    acquisition = qLogNoisyExpectedImprovement(
        ModelList(*models, cost),
        X_baseline=X,
        objective=GenericMCObjective(lambda Y, X=None: -Y[..., -1]),
        constraints=constraints,
        cache_root=False,
    )
    box = torch.stack([torch.zeros_like(low), torch.ones_like(low)])
    shares, _ = optimize_acqf(
        acquisition, box, q=BATCH_SIZE, num_restarts=10, raw_samples=256, options={"maxiter": 200}
    )
    return laboratory.mixes(shares.numpy()).round(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("laboratory", choices=LABORATORIES)
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    laboratory = LABORATORIES[arguments.laboratory]
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    print("seed,cost,cpu_s")
    for seed in range(arguments.seeds):
        torch.manual_seed(seed)
        started = time.process_time()
        cost = laboratory.campaign(seed, lambda table: propose(laboratory, table))
        print(f"{seed},{cost:.3f},{(time.process_time() - started) / BATCHES:.2f}", flush=True)


if __name__ == "__main__":
    main()
