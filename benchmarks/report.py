"""What the report adds to each example study on two cores, and how large its page is.

python benchmarks/report.py [--repeats 3]
"""

import argparse
import tempfile
from pathlib import Path

from measure import GEOML, ROOT, median_of

STUDIES = ("grout_wae_js", "soil_nb_hybrids", "gsi_rmr_curves", "concrete")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    print("| Study | Without, s | Added, s | Added CPU, s | Page, MB | Figures |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as out:
        for study in STUDIES:
            command = [GEOML, "run", ROOT / "configs" / f"{study}.yaml", "--quiet", "--out", out]
            bare = median_of(repeats, [*command, "--no-report"], cores=2)
            full = median_of(repeats, command, cores=2)
            folder = Path(full.stdout.strip())
            megabytes = (folder / "report.html").stat().st_size / 1e6
            figures = len(list(folder.glob("figures/*.svg")))
            times = f"{bare.wall:.1f} | {full.wall - bare.wall:.1f} | {full.cpu - bare.cpu:.1f}"
            print(f"| {study} | {times} | {megabytes:.2f} | {figures} |")


if __name__ == "__main__":
    main()
