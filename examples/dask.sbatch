#!/bin/bash
# One study on several nodes: a Dask worker for each task, and the scheduler and geoml on the first node.
#   [INTERFACE=ib0] sbatch dask.sbatch SPEC [OPTION]...
# Submit it from a folder that the nodes share: the workers read the key and the scheduler's address there.
#SBATCH --job-name=geoml
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=16
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -eu

private=$(mktemp -d "$PWD/.dask-XXXXXX") # only you can read it
trap 'kill $(jobs -pr) 2>/dev/null || true; rm -rf "$private"' EXIT

# A scheduler runs the code of whoever reaches it. With a key made for this job, nobody else can.
openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=geoml \
    -keyout "$private/key.pem" -out "$private/cert.pem" 2>"$private/openssl.log"
export DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION=True
export DASK_DISTRIBUTED__COMM__TLS__CA_FILE=$private/cert.pem
for role in SCHEDULER WORKER CLIENT; do
    export "DASK_DISTRIBUTED__COMM__TLS__${role}__CERT=$private/cert.pem"
    export "DASK_DISTRIBUTED__COMM__TLS__${role}__KEY=$private/key.pem"
done
# The status pages ask for no key, so there are none.
export DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES=[] DASK_DISTRIBUTED__WORKER__HTTP__ROUTES=[]
export DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT=120s

common=(--scheduler-file "$private/dask.json" --protocol tls --no-dashboard --dashboard-address 127.0.0.1:0)
if [ -n "${INTERFACE:-}" ]; then common+=(--interface "$INTERFACE"); fi

log=dask-$SLURM_JOB_ID.log
dask scheduler "${common[@]}" --port 0 >>"$log" 2>&1 &
srun dask worker "${common[@]}" --nthreads 1 --memory-limit 0 >>"$log" 2>&1 &
geoml run "$@" --scheduler "$private/dask.json"
