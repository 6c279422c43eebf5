"""What a study will do, for the terminal."""

from collections import Counter

from geoml.cli.terminal import console, new_table, show_titled
from geoml.spec.candidates import candidate_count, total_candidates
from geoml.study.prepare import Study
from geoml.wording import counted


def show_opening(study: Study) -> None:
    table = study.table
    rows = counted(len(table.y), "synthetic row" if study.spec.dataset.synthetic else "row")
    inputs = counted(len(table.schema.inputs), "input")
    candidates = counted(total_candidates(study.spec), "candidate")
    console.print(f"{table.schema.target.label} from {inputs}: {candidates}.\n{rows}: {_split(study)}.")
    if logarithm := table.schema.scale.logarithm:
        console.print(f"Fitted and scored as {logarithm}. Predictions are in the target's units.")
    if left_out := Counter(exclusion.what for exclusion in table.excluded):
        counts = " and ".join(counted(count, what) for what, count in left_out.items())
        console.print(f"Left out: {counts}. tables/excluded.csv says which, and why.")


def show_plan(study: Study) -> None:
    spec = study.spec
    table = new_table()
    for heading in ("entry", "kind", "candidates", "optimizer"):
        table.add_column(heading, overflow="fold")
    for label, entry in spec.entries.items():
        count = f"{candidate_count(entry, spec.optimizer):,}"
        if entry.tune:
            count = f"up to {count}"
        optimizer = entry.optimizer.name if entry.optimizer else ""
        table.add_row(label, entry.kind, count, optimizer)
    show_titled("Models", table)
    console.print(f"\n{counted(total_candidates(spec), 'candidate')}. Split: {_split(study)}.")
    console.print(
        f"Ranked by FRM on {', '.join(spec.rated_metrics)}, over {', '.join(spec.ranking.parts or ())}."
    )
    if blend := spec.blend:
        method: str = blend.method
        if method == "weighted":
            method += f" by {(blend.optimizer or spec.optimizer).name}"
        console.print(f"Ensemble: {method}, on {blend.part} predictions.")


def _split(study: Study) -> str:
    split = study.partition.main
    outer = study.partition.outer
    words = [f"{len(rows):,} {part}" for part, rows in split.parts.items() if part != "cv"]
    if split.fold_count:
        words[0] += f" in {split.fold_count} folds"
    if outer:
        words.append(f"tested in {len(outer[0])} outer folds")
    if len(outer) > 1:
        words.append(f"{len(outer)} times")
    return ", ".join(words)
