name: study
seed: 0
dataset:
  path: data.csv
  target: slump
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
  synthetic: true
split: {test: 0.2, validation: 0.0, folds: 2, column: null, outer: null, repeats: 1, keep_replicates: true}
models:
  ridge:
    kind: ridge
    params: {alpha: null}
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
