"""Writes the current format's fixture: small synthetic runs with every type of record, and their answers.

Run it once for each new format: `PYTHONPATH=tests python tests/runs/formats/make.py`.
The folder of a released format is never written again.
"""

import shutil
import tempfile
import warnings
from pathlib import Path

import pandas as pd
from record_studies import STUDIES

from geoml.runs.layout import FORMAT


def answers(run):
    """Each model's, on some tested rows and on the same with larger numbers."""
    own = next(iter(run.targets.values()))
    tested = own.data().iloc[::7].head(4).drop(columns=list(run.targets))
    larger = tested.apply(lambda column: column * 1.5 if column.dtype.kind == "f" else column)
    rows = pd.concat([tested, larger])
    return pd.concat(run.predict(rows, model=label).assign(model=label) for label in own.models.predictors)


def main():
    warnings.simplefilter("ignore")
    home = Path(__file__).parent / str(FORMAT)
    shutil.rmtree(home, ignore_errors=True)
    for study in STUDIES:
        with tempfile.TemporaryDirectory() as scratch:
            run = study(Path(scratch))
            shutil.copytree(run, home / study.__name__ / "run", ignore=shutil.ignore_patterns("*.log"))
            answers(run).to_csv(home / study.__name__ / "answers.csv", index=False)


if __name__ == "__main__":
    main()
