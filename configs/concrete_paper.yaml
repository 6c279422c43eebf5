# A whole paper on 1,030 real concrete tests: XGBoost tuned by three metaheuristics, against plain boosters and a
# linear regression, with tests between them, an ablation, a learning curve and Shapley values.
# It needs the boosters: pip install xgboost lightgbm catboost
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
  labels:
    compressive_strength: Compressive strength
    age: Age
    cement: Cement
    blast_furnace_slag: Slag
    fly_ash: Fly ash
    water: Water
    superplasticizer: Superplasticizer
    coarse_aggregate: Coarse aggregate
    fine_aggregate: Fine aggregate
  # All ages of a mix stay on one side of every split, so the errors are those on mixes never tested.
  group: [cement, blast_furnace_slag, fly_ash, water, superplasticizer, coarse_aggregate, fine_aggregate]
# A fifth of the mixes is kept for the test, and the tuning is done once, on five folds of the rest.
# Without this line every row is tested, and the tuning is repeated in each outer fold, at five times the cost.
split: {test: 0.2}
models:
  Ridge: {kind: ridge}
  XGB: {kind: xgboost}
  LightGBM: {kind: lightgbm}
  CatBoost: {kind: catboost, params: {iterations: 400, max_depth: 4, learning_rate: 0.1}}
  # The budgets are small, so that the example is quick. A paper would use more iterations.
  GWO-XGB:
    kind: xgboost
    params: {n_estimators: 200}
    tune: &ranges
      max_depth: [2, 6]
      learning_rate: {low: 0.03, high: 0.4, log: true}
      subsample: [0.5, 1]
      min_child_weight: [1, 10]
    optimizer: {name: gwo, population: 8, iterations: 7}
  PSO-XGB:
    kind: xgboost
    params: {n_estimators: 200}
    tune: *ranges
    optimizer: {name: pso, population: 8, iterations: 7}
  WOA-XGB:
    kind: xgboost
    params: {n_estimators: 200}
    tune: *ranges
    optimizer: {name: woa, population: 8, iterations: 7}
metrics: [r2, rmse, mae, vaf, a20]
analyses:
  - ablation:
      sets:
        Slag and fly ash: [blast_furnace_slag, fly_ash]
        Both aggregates: [coarse_aggregate, fine_aggregate]
  - learning_curve
