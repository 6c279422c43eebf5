dataset:
  path: data.csv
  target: [ucs, slump]
  features:
    ucs: [cement, water, soil]
    slump: [cement, water, soil]
  group:
    ucs: []
    slump: []
  site: null
  scale: {ucs: auto, slump: auto}
  limits: {ucs: null, slump: null}
  trends:
    ucs: {}
    slump: {}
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
models:
  ridge: {kind: ridge}
split: {test: '0.2', folds: '2'}
name: study
checks:
  ucs: []
  slump: []
