name: study
seed: 0
dataset:
  path: data.csv
  target: ucs
  features: [cement, water, soil]
  group: []
  sheet: null
  encoding: utf-8
  decimal: point
  header_row: 1
  keep_summaries: false
  categorical: [soil]
  units: {}
  missing: null
  replace: {}
  where: null
  exclude: {}
  derive: {}
  by: null
  source: null
  synthetic: true
split: {test: 0.2, validation: 0.0, folds: 2, column: null, outer: null, repeats: 1, keep_replicates: true}
models:
  cart:
    kind: cart
    params: {max_depth: 3, intervals: null, min_leaf: 1}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, nonnegative: false}
  rf:
    kind: rf
    params: {ntree: 2, mtry: null, mtry_share: 0.6, min_leaf: 1, max_depth: 3, max_rows: 10000}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, nonnegative: false}
  gbm:
    kind: gbm
    params: {ntree: 3, learning_rate: 0.06, max_depth: 2, min_leaf: 2, subsample: 0.7, mtry: null, mtry_share: 0.6,
      splits: auto}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, nonnegative: false}
  mlp:
    kind: mlp
    params:
      hidden: [2]
      transfer: [tansig]
      epochs: 10
      patience: 6
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, nonnegative: false}
  gff:
    kind: gff
    params:
      hidden: [2, 2]
      transfer: [radbas, tansig, logsig]
      epochs: 10
      patience: 6
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, nonnegative: false}
  bernoulli_nb:
    kind: bernoulli_nb
    params: {alpha: 1.0, binarize: 0.5, bins: 3}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, nonnegative: false}
  naive_bayes:
    kind: naive_bayes
    params: {input_bandwidth: null, target_bandwidth: null}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, nonnegative: false}
  curve:
    kind: curve
    params:
      formula: a * cement^b
      x: null
      bounds: {}
      start: {}
      loss: squared
      citation: null
      published: {}
      valid: {}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, nonnegative: false}
  equation:
    kind: equation
    params: {form: auto, max_terms: 12}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, nonnegative: false}
  gp:
    kind: gp
    params: {kernel: matern32, rough: true, directions: 1, warp_inputs: true, warp_target: true, noise: constant,
      max_columns: null, iterations: 5, search_rows: 2000, centres: 1500}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, nonnegative: false}
  ridge:
    kind: ridge
    params: {alpha: null}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: log, target: sqrt, nonnegative: true}
  svr:
    kind: svr
    params: {C: 10.0, epsilon: 0.1, gamma: null, max_rows: 5000}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, nonnegative: false}
  knn:
    kind: knn
    params: {k: 5, weights: distance}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, nonnegative: false}
optimizer: {name: auto, population: null, iterations: null, evaluations: null, tolerance: null, repeats: 1,
  fallback: true}
ensemble: {method: stacking, part: cv, shrink: 0.0, optimizer: null}
metrics: [r2, rmse, vaf]
ranking:
  parts: [cv]
  metrics: [r2, rmse, vaf]
checks: []
