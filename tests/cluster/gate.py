"""Runs geoml or dask, holding each process at its Nth task or at the report, so a test can act midway.

python gate.py FOLDER N|report geoml|dask ARGUMENTS...
A process that is held leaves its id in FOLDER, and goes on once FOLDER/open exists.
"""

import os
import runpy
import sys
import time
from itertools import count
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
folder, where, program = Path(sys.argv[1]), sys.argv[2], sys.argv[3]


def gated(function, at):
    calls = count(1)

    def call(*arguments):
        if next(calls) == at:
            (folder / str(os.getpid())).touch()
            while not (folder / "open").exists():
                time.sleep(0.02)
        return function(*arguments)

    return call


if where == "report":
    from geoml.report import build

    build.write_report = gated(build.write_report, 1)
else:
    from geoml.study.fitting import workers

    workers.perform = gated(workers.perform, int(where))
sys.argv = sys.argv[3:]
runpy.run_module(program, run_name="__main__")
