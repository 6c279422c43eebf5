"""CPU time to read a lab table, against pandas on the clean file, at 50,000 and 500,000 rows.

python benchmarks/reading.py [--workbook]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from geoml.data.loading.load import load_table
from geoml.data.settings import DatasetSettings

TARGET = "UCS (kPa)"


def lab_table(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "Sample": [f"BH{row // 8 + 1}-{row % 8 + 1}" for row in range(rows)],
            "Soil type": random.choice(["Clay", "Silt", "Lœss"], rows),
            "LL (%)": random.uniform(25, 70, rows).round(1),
            "Cement (%)": random.choice([2, 6, 8.5, 12], rows),
            "Curing (days)": random.choice([7, 14, 28, 56], rows),
            TARGET: random.uniform(200, 5000, rows).round(1),
        }
    )


def wide_table(rows: int) -> pd.DataFrame:
    values = np.random.default_rng(0).normal(50, 10, (rows, 21)).round(3)
    return pd.DataFrame(values, columns=[*(f"x{index}" for index in range(20)), TARGET])


def clean(frame: pd.DataFrame) -> bytes:
    return frame.to_csv(index=False).encode()


def european(frame: pd.DataFrame) -> bytes:
    return frame.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n").encode("cp1252")


def titled(frame: pd.DataFrame) -> bytes:
    means = ",".join(f"{mean:.2f}" for mean in frame.mean(numeric_only=True))
    return b"Stabilisation trial\n\n" + clean(frame) + f"\nAverage,,{means}\n".encode()


def thousands(frame: pd.DataFrame) -> bytes:
    return clean(frame.assign(**{TARGET: frame[TARGET].map("{:,.1f}".format)}))


CASES = {
    "clean": (lab_table, clean),
    "clean, 21 numeric columns": (wide_table, clean),
    "semicolons, Windows-1252": (lab_table, european),
    "title and average rows": (lab_table, titled),
    "thousands separators": (lab_table, thousands),
}


def cpu_seconds(read: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        read()
        times.append(time.process_time() - start)
    return min(times)


def report(name: str, rows: int, path: Path, reference: Callable[[], object], repeats: int) -> None:
    read = partial(load_table, DatasetSettings(path=str(path), target=TARGET))
    if len(read().y) != rows:
        raise SystemExit(f"{name}: rows were lost")
    ours, theirs = cpu_seconds(read, repeats), cpu_seconds(reference, repeats)
    print(f"{name:28}{rows:9,}{ours:10.3f}{theirs:10.3f}{ours / theirs:8.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workbook", action="store_true", help="also an xlsx, against pandas.read_excel")
    workbook = parser.parse_args().workbook
    print(f"{'file':28}{'rows':>9}{'geoml s':>10}{'pandas s':>10}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        saved, plain, book = (Path(folder) / name for name in ("saved.csv", "clean.csv", "lab.xlsx"))
        for name, (make, write) in CASES.items():
            for rows, repeats in ((50_000, 9), (500_000, 3)):
                frame = make(rows)
                saved.write_bytes(write(frame))
                plain.write_bytes(clean(frame))
                report(name, rows, saved, partial(pd.read_csv, plain), repeats)
        if workbook:
            lab_table(50_000).to_excel(book, index=False)
            report("xlsx", 50_000, book, partial(pd.read_excel, book, engine="calamine"), 2)


if __name__ == "__main__":
    main()
