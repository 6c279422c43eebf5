"""Short commands against `import pandas`, on a `models: auto` run of 300 of the concrete rows.

python benchmarks/startup.py
"""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd
from measure import GEOML, ROOT, measure, median_of


def main() -> None:
    table = pd.read_csv(ROOT / "data" / "concrete.csv").sample(600, random_state=0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table[:300].to_csv(folder / "lab.csv", index=False)
        table[300:].to_csv(folder / "new.csv", index=False)
        spec = {"dataset": {"path": "lab.csv", "target": table.columns[-1]}, "split": {"test": 0}}
        (folder / "spec.yaml").write_text(json.dumps(spec))
        run = measure([GEOML, "run", folder / "spec.yaml", "--no-report", "--out", folder]).stdout.strip()
        commands = {
            "import pandas": [sys.executable, "-c", "import pandas"],
            "geoml --help": [GEOML, "--help"],
            "geoml predict": [GEOML, "predict", run, folder / "new.csv"],
            "geoml solve": [GEOML, "solve", run, "--at-least", 35, "--fix", "age=28", "--minimize", "cement"],
        }
        walls = {name: median_of(9, command).wall for name, command in commands.items()}
    print("| | Wall, s | Against `import pandas` |\n|---|--:|--:|")
    for name, wall in walls.items():
        print(f"| `{name}` | {wall:.2f} | {wall / walls['import pandas']:.2f} |")


if __name__ == "__main__":
    main()
