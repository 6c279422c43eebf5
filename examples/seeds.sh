#!/bin/bash
# A job array with a run for each seed, and a job that gathers them into runs/seeds-JOB.csv.
#   [SEEDS=0-9] [CORES=4] ./seeds.sh SPEC [OPTION]...
set -eu

array=$(sbatch --parsable --job-name=geoml --array="${SEEDS:-0-9}" --cpus-per-task="${CORES:-4}" \
    --time=1:00:00 --requeue --open-mode=append /dev/stdin "$@" <<'JOB'
#!/bin/bash
exec geoml run "$@" --set seed="$SLURM_ARRAY_TASK_ID" --out "runs/seeds-$SLURM_ARRAY_JOB_ID"
JOB
)
array=${array%%;*}

# afterany: one seed that fails should not hide the others.
sbatch --job-name=geoml-compare --time=10 --dependency="afterany:$array" \
    --wrap "geoml compare runs/seeds-$array/* --output runs/seeds-$array.csv"
