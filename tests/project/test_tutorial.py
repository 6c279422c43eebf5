import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

TUTORIAL = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")


def test_the_tutorial_runs_as_written(tmp_path):
    script = "".join(re.findall(r"```sh\n(.*?)```", TUTORIAL, re.DOTALL))
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=tmp_path,
        env=os.environ | path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert len(list(tmp_path.glob("runs/*/report.html"))) == 2
    assert pd.read_csv(tmp_path / "predicted.csv")["outside_domain"].tolist() == [False, True]
    assert (pd.read_csv(tmp_path / "options.csv")["bound"] >= 40).sum() > 0
