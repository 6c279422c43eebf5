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
  trends: {cement: rises}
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
  gp:
    kind: gp
    params: {kernel: matern32, rough: true, directions: 0, warp_inputs: true, warp_target: true, noise: constant,
      objective: likelihood, max_columns: null, iterations: 30, search_rows: 2000, centres: 1500}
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
    transform: {inputs: none, target: none, detrend: true, nonnegative: false}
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
