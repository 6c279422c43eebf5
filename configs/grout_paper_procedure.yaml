# The grout study as the paper ran it (doi:10.1007/s00521-024-10128-y), on a SYNTHETIC table.
# The test rows help to pick the winners, so their figures are optimistic, and the weights are fitted
# on training predictions, which favours whatever overfits. For your own work start from grout_wae_js.yaml.
seed: 0
dataset:
  path: ../data/grout_synthetic.csv
  synthetic: true
  source: Synthetic stand-in for the 73 cubes of doi:10.1007/s00521-024-10128-y. No row is a measurement.
  target: UCS
  features: [CT, WG, GS, GBU, GF]   # curing time, water to grout, Stratabinder, BU-100, fly ash
  units: {UCS: MPa, CT: d, WG: "%", GS: "%", GBU: "%", GF: "%"}
  group: []   # as in the paper, other ages of a test row's mix are trained on
split: {test: 0.25, folds: 0, keep_replicates: false}
models:   # 7 + 12 + 15 + 15 + 15 candidates; a list of grids is their union
  cart:
    grid:
      - {max_depth: [4, 6, 8], intervals: [5, 8]}
      - {max_depth: [5], intervals: [3]}
  rf:
    grid: {ntree: [50, 100, 150, 200], mtry: [4, 6, 8]}
  mlp:
    grid:
      - {hidden: [[3], [5], [7], [10], [5, 3], [7, 5], [9, 7], [14, 10]], transfer: [tansig]}
      - {hidden: [[4], [8], [8, 6]], transfer: [logsig, radbas]}
      - {hidden: [[11, 9]], transfer: [[tansig, tansig, logsig]]}
  gff:
    grid:
      - {hidden: [[3], [5], [7], [10], [5, 3], [7, 5], [9, 7], [13, 9]], transfer: [tansig]}
      - {hidden: [[4], [8], [8, 6]], transfer: [logsig, radbas]}
      - {hidden: [[13, 9]], transfer: [[tansig, tansig, logsig]]}
  br:
    grid:
      hidden: [[1], [2], [3], [4], [5], [6], [7], [8], [9], [10], [11], [12], [13], [14], [15]]
optimizer: {name: js, population: 85, iterations: 1000, beta: 5, gamma: 0.19, fallback: false}
ensemble: {method: weighted, part: train}
metrics: [r2, rmse, vaf]
ranking: {parts: [train, test]}
