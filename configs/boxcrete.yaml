# Strength, slump and carbon of 174 real mixes of mortar and concrete, with the default models.
seed: 0
dataset:
  path: ../data/boxcrete_data.csv
  source: BOxCrete, arXiv:2310.18288. Copyright Meta Platforms, Inc. and affiliates, MIT licence
  target: [Strength (Mean), Slump (in), GWP]
  units: {Strength (Mean): psi, Time: d}
  # Without `HRWR (oz/cwt binder)`, which is the same dose again.
  features: [Mortar or Concrete, Material Source, Binder, Cement, Fly Ash, Slag, w/b, Water, HRWR (kg/m3), VMA, AE,
             Fine Aggregate, Coarse Aggregates, Temp, Time]
models: auto
