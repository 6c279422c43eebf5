"""Runs killed at seeded random moments and resumed, and many runs started together.

python benchmarks/kills.py [--kills 50] [--together 32]
The study has grids, a curve, tuning, outer folds and a report, on the synthetic grout table. A moment is
a share of the unbroken run's CPU time, so a busy machine does not move it. Linux only.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from measure import GEOML, ROOT, measure

DATASET = {"path": str(ROOT / "data" / "grout_synthetic.csv"), "target": "UCS", "synthetic": True}
STUDY = {
    "dataset": DATASET | {"features": ["CT", "WG", "GS", "GBU", "GF"], "exclude": {"row 5": "to renumber"}},
    "split": {"outer": 3, "folds": 4},
    "models": {
        "rf": {"grid": {"ntree": [50, 100], "mtry": [2, 4]}},
        "mlp": {"grid": {"hidden": [[3], [5], [7], [9]]}},
        "law": {"kind": "curve", "params": {"formula": "a * CT^b"}},
        "br": {"grid": {"hidden": [[2], [4], [6]]}},
        "cart": {"tune": {"max_depth": [2, 9], "min_leaf": [1, 9]}},
    },
    "ensemble": "weighted",
}
SMALL = {"dataset": DATASET, "models": ["cart"]}


def results_of(folder: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in [*folder.glob("tables/*"), *folder.glob("models/*")]}


def info_of(folder: Path) -> dict:
    return json.loads((folder / "run.json").read_bytes())


def cpu_seconds(pid: int) -> float:
    """Of a process and its children, ended or not."""
    ticks = 0
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = file.read_text().rpartition(")")[2].split()
            if str(pid) in (file.parent.name, fields[1]):
                ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def kill_after(seconds: float, command: list[object]) -> None:
    """SIGKILL, once the command has used that much CPU time."""
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and cpu_seconds(process.pid) < seconds:
            time.sleep(0.05)
        process.kill()


def stage_of(folder: Path) -> str:
    if "timings" in (info := info_of(folder)):
        return "in the report" if info["report"] else "after the tables"
    return "fitting, with a checkpoint" if any(folder.glob("checkpoint/*.zip")) else "fitting, with none yet"


def kills(count: int, place: Path) -> bool:
    (spec := place / "study.json").write_text(json.dumps(STUDY))
    # Two in three have no report, or most kills would fall in it.
    plans = [["--jobs", 1, "--no-report"], ["--jobs", 2, "--no-report"], ["--jobs", 2]]
    run = [GEOML, "run", spec, "--quiet"]
    unbroken = [measure([*run, *plan, "--out", place]) for plan in plans]
    expected = results_of(Path(unbroken[0].stdout.strip()))
    start_up = measure([GEOML, "check", spec]).cpu
    moments, stages, same = random.Random(0), Counter[str](), 0
    for number in range(count):
        out, plan = place / f"kill{number}", number % len(plans)
        # A moment before there is a folder, or after the end, tests nothing and is drawn again.
        while not (folders := [each for each in out.glob("[0-9]*") if info_of(each)["status"] != "complete"]):
            kill_after(moments.uniform(start_up, unbroken[plan].cpu), [*run, *plans[plan], "--out", out])
        stages[stage_of(folders[0])] += 1
        measure([GEOML, "resume", folders[0], "--quiet"])
        reported = (folders[0] / "report.html").exists() == ("--no-report" not in plans[plan])
        same += results_of(folders[0]) == expected and reported
    print(f"{same} of {count} resumed runs have the tables and models of the unbroken one. Killed:")
    for stage, times in stages.most_common():
        print(f"  {times} {stage}")
    return same == count


def together(count: int, place: Path) -> bool:
    (spec := place / "small.json").write_text(json.dumps(SMALL))
    command = [GEOML, "run", spec, "--no-report", "--quiet", "--out", place / "together"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(count)]
    folders = {Path(process.communicate()[0].strip()) for process in processes}
    complete = sum(info_of(folder)["status"] == "complete" for folder in folders)
    seconds = len({folder.name[:15] for folder in folders})
    print(f"{count} runs started together: {complete} complete folders, made in {seconds} different seconds.")
    return complete == count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--together", type=int, default=32)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as place:
        passed = [kills(arguments.kills, Path(place)), together(arguments.together, Path(place))]
    raise SystemExit(not all(passed))


if __name__ == "__main__":
    main()
