#!/bin/bash
# One study, however long: shortly before the time limit the job stops and queues itself again.
#   sbatch requeue.sbatch SPEC [OPTION]...
#SBATCH --job-name=geoml
#SBATCH --cpus-per-task=8
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@60
#SBATCH --open-mode=append
set -u

# In the background, because the shell runs a trap only between commands. A requeued job finds its own run.
geoml run "$@" &
study=$!
trap 'kill "$study"; wait "$study"; scontrol requeue "$SLURM_JOB_ID"' USR1
wait "$study"
