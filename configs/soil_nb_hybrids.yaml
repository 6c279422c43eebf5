# Strength of stabilised soil by naive Bayes: plain, tuned by DAOA and tuned by SAO
# (doi:10.1186/s44147-024-00408-8), beside a naive Bayes made for regression. The table is SYNTHETIC.
seed: 0
dataset:
  path: ../data/soil_synthetic.csv
  synthetic: true
  source: Synthetic stand-in for the 187 soils of doi:10.1186/s44147-024-00408-8. No row is a measurement.
  target: UCS_kPa
  features: [soil_pct, cement_pct, lime_pct, LL, PL, PI]
split: {test: 0.15, validation: 0.15, folds: 5}
models:
  NB:
    kind: bernoulli_nb
    params: {alpha: 1, binarize: 0}
  NBDA:
    kind: bernoulli_nb
    tune: {alpha: [0.01, 10], binarize: [0, 1]}
    optimizer: daoa
  NBSA:
    kind: bernoulli_nb
    tune: {alpha: [0.01, 10], binarize: [0, 1]}
    optimizer: sao
  naive_bayes:
    tune:
      input_bandwidth: {low: 0.05, high: 2, log: true}
      target_bandwidth: {low: 0.05, high: 2, log: true}
metrics: [pearson_r2, rmse, mae, nse, u95]   # pearson_r2 is the paper's R2
