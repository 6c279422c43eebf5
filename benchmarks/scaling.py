"""Two workers against one, what a kill and the checkpoint cost, and an estimate for 16 to 128 workers.

python benchmarks/scaling.py [--study grids|tuning] [--repeats 2]
python benchmarks/scaling.py --estimate [SPEC or RUN]
The first takes five minutes, or half an hour for tuning. The second makes only the estimate, for this study
or one of your own.
Both need Linux and two idle cores. `replay.py` says how the estimate is made.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import yaml
from kills import info_of, kill_after, results_of
from measure import GEOML, ROOT, Measured, measure

WORKERS = (16, 32, 64, 128)
CONCRETE = {"path": str(ROOT / "data" / "concrete.csv"), "target": "compressive_strength"}
REPLAY = ROOT / "benchmarks" / "replay.py"


def write_grids(folder: Path, repeats: int) -> Path:
    """The grout study's 64 candidates on the concrete table, in five outer folds."""
    spec = yaml.safe_load((ROOT / "configs" / "grout_wae_js.yaml").read_text(encoding="utf-8"))
    spec["dataset"] = CONCRETE
    spec["split"] = {"outer": 5, "folds": 5, "repeats": repeats}
    for network in ("mlp", "gff", "br"):
        spec["models"][network]["params"] = {"epochs": 55, "patience": 0}
    (folder / "study.json").write_text(json.dumps(spec))
    return folder / "study.json"


def write_tuning(folder: Path, repeats: int) -> Path:
    """Boosting on the concrete table, tuned by three optimizers in each of five outer folds."""
    ranges = {"max_depth": [3, 8], "learning_rate": [0.02, 0.3], "subsample": [0.5, 1.0]}
    models = {
        name: {"kind": "gbm", "tune": ranges, "optimizer": {"name": name, "population": 10, "iterations": 7}}
        for name in ("gwo", "pso", "de")
    }
    spec = {"dataset": CONCRETE, "split": {"outer": 5, "folds": 5, "repeats": repeats}, "models": models}
    (folder / "study.json").write_text(json.dumps(spec))
    return folder / "study.json"


STUDIES = {"grids": write_grids, "tuning": write_tuning}


def show_estimate(spec: Path, place: Path) -> None:
    """One worker's CPU time, against the wall time of whole runs whose workers pause for each job's time."""
    jobs = place / "jobs"

    def run(mode: str, workers: int) -> tuple[Measured, float]:
        options = ["--jobs", workers, "--no-report", "--quiet", "--out", place / "replays"]
        # The replay imports numpy early, and with its threads running the workers could not be forked.
        python = ["env", "OPENBLAS_NUM_THREADS=1", sys.executable]
        measured = measure([*python, REPLAY, mode, jobs, "run", spec, *options])
        return measured, float(jobs.with_suffix(".seconds").read_text())

    recorded, own_seconds = run("record", 1)
    one_worker = recorded.cpu - own_seconds
    print(f"An ESTIMATE, from replaying the {one_worker:.1f} s of one worker:")
    for workers in WORKERS:
        replayed, own_seconds = run("replay", workers)
        seconds = replayed.wall - own_seconds
        print(f"{workers} workers: {seconds:.1f} s, {one_worker / seconds:.1f} times as fast")


def measure_two_workers(spec: Path, place: Path) -> None:
    run = [GEOML, "run", spec, "--no-report", "--quiet"]
    one, two = (measure([*run, "--jobs", jobs, "--out", place], cores=2) for jobs in (1, 2))
    folders = [Path(each.stdout.strip()) for each in (one, two)]
    for name, each, folder in zip(("One worker", "Two workers"), (one, two), folders, strict=True):
        share = info_of(folder)["timings"]["checkpoint_seconds"] / each.cpu
        print(f"{name}: {each.wall:.1f} s, {each.cpu:.1f} s of CPU, {share:.1%} of it for the checkpoint")
    print(f"Speed-up: {one.wall / two.wall:.2f}")
    kill_after(0.6 * two.cpu, [*run, "--jobs", 2, "--out", place / "killed"])
    (killed,) = (place / "killed").iterdir()
    rest = measure([GEOML, "resume", killed, "--jobs", 2, "--quiet"], cores=2)
    print(f"Killed at 60 %, resuming took {rest.wall / two.wall:.0%} ({rest.cpu / two.cpu:.0%} by CPU time)")
    print(f"Identical tables: {results_of(folders[0]) == results_of(folders[1]) == results_of(killed)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--study", choices=STUDIES, default="grids")
    parser.add_argument("--repeats", type=int, default=2, help="of the outer folds, for a longer study")
    parser.add_argument("--estimate", type=Path, nargs="*", metavar="SPEC or RUN")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        place = Path(folder)
        for source in arguments.estimate or [STUDIES[arguments.study](place, arguments.repeats)]:
            spec = source / "spec.yaml" if source.is_dir() else source
            if arguments.estimate is None:
                measure_two_workers(spec, place)
            show_estimate(spec, place)


if __name__ == "__main__":
    main()
