# Grout strength from five kinds of model, blended with weights found by jellyfish search
# (doi:10.1007/s00521-024-10128-y). The table is SYNTHETIC. Test rows decide nothing here;
# grout_paper_procedure.yaml ranks and weights as the paper did.
seed: 0
dataset:
  path: ../data/grout_synthetic.csv
  synthetic: true
  source: Synthetic stand-in for the 73 cubes of doi:10.1007/s00521-024-10128-y. No row is a measurement.
  target: UCS
  features: [CT, WG, GS, GBU, GF]   # curing time, water to grout, Stratabinder, BU-100, fly ash
  units: {UCS: MPa, CT: d, WG: "%", GS: "%", GBU: "%", GF: "%"}
  group: [WG, GS, GBU, GF]          # the errors are those on mixes never tested
split: {outer: 5, folds: 5}         # every row is scored by a study that never saw it
models:   # 7 + 12 + 15 + 15 + 15 candidates; a list of grids is their union
  cart:
    grid:
      - {max_depth: [4, 6, 8], intervals: [5, 8]}
      - {max_depth: [5], intervals: [3]}
  rf:
    grid: {ntree: [50, 100, 150, 200], mtry: [4, 6, 8]}
  mlp:
    transform: {inputs: auto}   # the logarithm of skewed inputs; the paper did not take it
    grid:
      - {hidden: [[3], [5], [7], [10], [5, 3], [7, 5], [9, 7], [14, 10]], transfer: [tansig]}
      - {hidden: [[4], [8], [8, 6]], transfer: [logsig, radbas]}
      - {hidden: [[11, 9]], transfer: [[tansig, tansig, logsig]]}
  gff:
    transform: {inputs: auto}
    grid:
      - {hidden: [[3], [5], [7], [10], [5, 3], [7, 5], [9, 7], [13, 9]], transfer: [tansig]}
      - {hidden: [[4], [8], [8, 6]], transfer: [logsig, radbas]}
      - {hidden: [[13, 9]], transfer: [[tansig, tansig, logsig]]}
  br:
    transform: {inputs: auto}
    grid:
      hidden: [[1], [2], [3], [4], [5], [6], [7], [8], [9], [10], [11], [12], [13], [14], [15]]
optimizer: {name: js, population: 85, iterations: 1000, beta: 5, gamma: 0.19}
ensemble: {method: weighted}
metrics: [r2, rmse, vaf]
ranking: {parts: [train, cv]}
