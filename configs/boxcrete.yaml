# Strength, slump and carbon of 174 real mixes of mortar and concrete, with the default models.
seed: 0
dataset:
  path: ../data/boxcrete_data.csv
  source: BOxCrete, arXiv:2310.18288. Copyright Meta Platforms, Inc. and affiliates, MIT licence
  target: [Strength (Mean), Slump (in), GWP]
  units: {Strength (Mean): psi, Time: d}
models: auto
