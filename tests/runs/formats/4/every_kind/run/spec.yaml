name: study
seed: 0
dataset:
  path: data.csv
  target: ucs
  features: [cement, water, soil]
  group: []
  site: null
  scale: linear
  limits: [0.0, null]
  trends: {}
  sheet: null
  join: []
  series: {}
  encoding: utf-8
  decimal: point
  header_row: 1
  keep_summaries: true
  keep_extremes: false
  categorical: [soil]
  units: {}
  labels: {}
  missing: null
  replace: {}
  where: null
  exclude: {}
  derive: {}
  by: null
  source: null
  synthetic: false
split: {test: 0.2, validation: 0.0, folds: 2, column: null, outer: null, repeats: 1, keep_replicates: true}
models:
  rf:
    kind: rf
    params: {ntree: 4, mtry: null, mtry_share: 0.6, min_leaf: 1, max_depth: null, max_rows: 10000}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  extra_trees:
    kind: extra_trees
    params: {ntree: 4, mtry: null, mtry_share: 1.0, min_leaf: 1, max_depth: null, max_rows: 10000}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  multilevel:
    kind: multilevel
    params: {ntree: 4, min_leaf: 5}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  gbm:
    kind: gbm
    params: {ntree: 4, learning_rate: 0.06, max_depth: 6, min_leaf: 2, subsample: 0.7, mtry: null, mtry_share: 0.6,
      splits: auto}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  xgboost:
    kind: xgboost
    params: {n_estimators: 4, learning_rate: 0.3, max_depth: 6, min_child_weight: 1.0, subsample: 1.0,
      colsample_bytree: 1.0, gamma: 0.0, reg_alpha: 0.0, reg_lambda: 1.0, max_bin: 256}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  lightgbm:
    kind: lightgbm
    params: {n_estimators: 4, learning_rate: 0.1, num_leaves: 31, max_depth: -1, min_child_samples: 20,
      min_child_weight: 0.001, subsample: 1.0, colsample_bytree: 1.0, min_split_gain: 0.0, reg_alpha: 0.0,
      reg_lambda: 0.0, max_bin: 255}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  catboost:
    kind: catboost
    params: {iterations: null, n_estimators: 4, learning_rate: null, max_depth: null, depth: null, l2_leaf_reg: null,
      subsample: null, bagging_temperature: null, rsm: 1.0, random_strength: 1.0, border_count: 254}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  mlp:
    kind: mlp
    params:
      hidden: [3, 2]
      transfer: [logsig]
      epochs: 5
      patience: 6
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  gff:
    kind: gff
    params:
      hidden: [3, 2]
      transfer: [radbas]
      epochs: 5
      patience: 6
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  br:
    kind: br
    params:
      hidden: [3, 2]
      transfer: [tansig]
      epochs: 5
      patience: 6
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  cart:
    kind: cart
    params: {max_depth: 4, intervals: null, min_leaf: 1}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  curve:
    kind: curve
    params:
      formula: a*cement^b - c*water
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
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  bernoulli_nb:
    kind: bernoulli_nb
    params: {alpha: 1.0, binarize: 0.0, bins: 10}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  naive_bayes:
    kind: naive_bayes
    params: {input_bandwidth: null, target_bandwidth: null, max_rows: 2000}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  equation:
    kind: equation
    params: {form: auto, max_size: 40, max_terms: 12, beam: 12}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  gp:
    kind: gp
    params: {kernel: matern32, rough: true, directions: 0, warp_inputs: true, warp_target: true, noise: constant,
      objective: likelihood, max_columns: null, iterations: 30, search_rows: 2000, centres: 1500}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  ridge:
    kind: ridge
    params: {alpha: null}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  svr:
    kind: svr
    params: {C: 10.0, epsilon: 0.1, gamma: null, max_rows: 5000}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  knn:
    kind: knn
    params: {k: 5, weights: distance}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
optimizer: {name: auto, population: null, iterations: null, evaluations: null, tolerance: null, repeats: 1,
  fallback: true}
ensemble: {method: none, part: null, shrink: 0.0, always: true, optimizer: null}
metrics: [r2, rmse, vaf]
ranking:
  parts: [cv]
  metrics: [r2, rmse, vaf]
  tuned: best
checks: []
analyses: {}
report:
  font: null
  font_size: 7.5
  column_width: 88.9
  page_width: 182.88
  dpi: 300
  colours: []
  titles: true
  footnotes: null
  letters: true
