# A short study with a check, on which to try these scripts for make and SLURM:
#   ../examples/Makefile          runs the study only when the spec or the table has changed
#   ../examples/requeue.sbatch    one job that outlasts its time limit
#   ../examples/seeds.sh          a job array over seeds
#   ../examples/dask.sbatch       one study on several nodes
seed: 0
dataset:
  path: ../data/concrete.csv
  source: I-C. Yeh 1998, Concrete Compressive Strength, UCI Machine Learning Repository, CC BY 4.0
  target: compressive_strength
  units: {compressive_strength: MPa}
split: {test: 0.2}
models:
  ridge: {}
  gbm:
    grid: {max_depth: [3, 5]}
checks:
  - test_rmse <= 8   # if it fails, geoml exits with 3
