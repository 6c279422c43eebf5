# GSI from RMR: five forms fitted by three optimizers, beside published relations
# (doi:10.21203/rs.3.rs-6690480/v1). The table is SYNTHETIC.
seed: 0
dataset:
  path: ../data/gsi_synthetic.csv
  synthetic: true
  source: Synthetic stand-in for the 150 pairs of doi:10.21203/rs.3.rs-6690480/v1. No row is a measurement.
  target: GSI
  features: [RMR]
split: {test: 0, folds: 0}   # as in the paper: every figure is in-sample
models:   # the paper's budgets; it ran each search once, and the repeats here allow a comparison
  PSO:
    kind: curve
    grid: {formula: [linear, power, exponential, quadratic, logarithmic]}
    optimizer: {name: pso, population: 30, iterations: 300, repeats: 30}
  SA:
    kind: curve
    grid: {formula: [linear, power, exponential, quadratic, logarithmic]}
    optimizer: {name: sa, evaluations: 2000, tolerance: 1e-4, repeats: 30}
  GWO:
    kind: curve
    grid: {formula: [linear, power, exponential, quadratic, logarithmic]}
    optimizer: {name: gwo, population: 20, iterations: 500, repeats: 30}
  Hoek 1995:
    kind: curve
    params: {formula: RMR - 5, citation: "Hoek, Kaiser and Bawden 1995", valid: {RMR: [23, 100]}}
  # The next five are as the paper's Table 1 prints them, not checked against their sources.
  Ali 2014:
    kind: curve
    params: {formula: 0.9934 * RMR - 4.913, citation: Ali et al. 2014, published: {r2: 0.84}}
  Irvani 2015:
    kind: curve
    params: {formula: 0.739 * RMR + 12.097, citation: Irvani et al. 2015, published: {r2: 0.759}}
  Siddique 2019:
    kind: curve
    params: {formula: 1.265 * RMR - 21.49, citation: Siddique and Khan 2019}
  Zhang 2019:
    kind: curve
    params: {formula: 1.2092 * RMR - 18.6143, citation: Zhang et al. 2019}
  Somodi 2021:
    kind: curve
    params: {formula: 0.793 * RMR + 2.001, citation: Somodi et al. 2021, published: {r2: 0.736}}
  Paper:
    kind: curve
    params:
      formula: 1.0296 * RMR + 3.3090
      citation: doi:10.21203/rs.3.rs-6690480/v1
      published: {r2: 0.9542}
      valid: {RMR: [19, 68]}
metrics: [r2, rmse, mae, ase, mape, wmape, a20, ioa, ios]   # wmape is what the paper tabulates as MARE
ranking: {metrics: [r2, rmse, mae, ase, mape, wmape]}
