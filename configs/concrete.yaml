# Concrete strength from 1,030 real tests, with the default models.
seed: 0
dataset:
  path: ../data/concrete.csv
  source: I-C. Yeh 1998, Concrete Compressive Strength, UCI Machine Learning Repository, CC BY 4.0
  target: compressive_strength
  units:
    compressive_strength: MPa
    age: d
    cement: kg/m³
    blast_furnace_slag: kg/m³
    fly_ash: kg/m³
    water: kg/m³
    superplasticizer: kg/m³
    coarse_aggregate: kg/m³
    fine_aggregate: kg/m³
  # All ages of a mix stay on one side of every split, so the errors are those on mixes never tested.
  group: [cement, blast_furnace_slag, fly_ash, water, superplasticizer, coarse_aggregate, fine_aggregate]
models: auto
metrics: [r2, rmse, mae]
