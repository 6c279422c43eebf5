name: study
seed: 0
dataset:
  path: data.csv
  target: ucs
  features: [cement, water]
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
  categorical: []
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
split: {test: 0.0, validation: 0.0, folds: 5, column: null, outer: null, repeats: 1, keep_replicates: true}
models:
  line:
    kind: curve
    params:
      formula: a + b*cement + c*water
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
  power:
    kind: curve
    params:
      formula: a*cement^b
      x: null
      bounds: {}
      start: {}
      loss: log
      citation: null
      published: {}
      valid: {}
    grid: []
    tune: {}
    optimizer: null
    transform: {inputs: none, target: none, detrend: false, nonnegative: false}
  published:
    kind: curve
    params:
      formula: 50*cement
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
  cart:
    kind: cart
    params: {max_depth: 2, intervals: null, min_leaf: 1}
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
