"""Two workers against one, what a kill and the checkpoint cost, and an estimate for 16 to 256 workers.

python benchmarks/scaling.py [--repeats 1]
python benchmarks/scaling.py --estimate RUN
The first takes about three minutes and needs two idle cores. The second reads a run of your own.
"""

import argparse
import heapq
import json
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from kills import info_of, kill_after, results_of
from measure import GEOML, ROOT, measure

WORKERS = (1, 2, 16, 32, 64, 128, 256)


def write_study(folder: Path, repeats: int) -> Path:
    """The grout study's 64 candidates on the concrete table, in five outer folds."""
    spec = yaml.safe_load((ROOT / "configs" / "grout_wae_js.yaml").read_text(encoding="utf-8"))
    spec["dataset"] = {"path": str(ROOT / "data" / "concrete.csv"), "target": "compressive_strength"}
    spec["split"] = {"outer": 5, "folds": 5, "repeats": repeats}
    for network in ("mlp", "gff", "br"):
        spec["models"][network]["params"] = {"epochs": 55, "patience": 0}
    (folder / "study.json").write_text(json.dumps(spec))
    return folder / "study.json"


def batch_seconds(batch: pd.DataFrame, workers: int) -> float:
    """As geoml deals them out: the longest by its estimate goes to the first worker that is free."""
    free = [0.0] * workers
    for seconds in batch.sort_values("estimate", ascending=False)["seconds"]:
        heapq.heapreplace(free, free[0] + seconds)
    return max(free)


def show_estimate(folder: Path, start_up: float = 0.0) -> None:
    tasks, timings = pd.read_csv(folder / "timings.csv"), info_of(folder)["timings"]
    serial = start_up + timings["study_seconds"] - timings["fitting_seconds"]
    batches = [batch for _, batch in tasks.groupby("batch")]
    seconds = pd.Series({n: serial + sum(batch_seconds(batch, n) for batch in batches) for n in WORKERS})
    print(f"\nAn ESTIMATE from {len(tasks):,} measured tasks in {len(batches)} batches, with free transfers:")
    table = pd.DataFrame({"seconds": seconds, "speed_up": seconds[1] / seconds})
    print(table.round(1).rename_axis("workers").reset_index().to_string(index=False))
    longest = sum(batch["seconds"].max() for batch in batches)
    print(f"Its floor: {serial:.1f} s outside the fits, and {longest:.1f} s for each batch's longest task.")


def measure_all(place: Path, repeats: int) -> None:
    run = [GEOML, "run", write_study(place, repeats), "--no-report", "--quiet"]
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
    show_estimate(folders[0], one.wall - info_of(folders[0])["timings"]["study_seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=1, help="of the outer folds, for a longer study")
    parser.add_argument("--estimate", type=Path, metavar="RUN")
    arguments = parser.parse_args()
    if arguments.estimate:
        show_estimate(arguments.estimate)
    else:
        with tempfile.TemporaryDirectory() as place:
            measure_all(Path(place), arguments.repeats)


if __name__ == "__main__":
    main()
