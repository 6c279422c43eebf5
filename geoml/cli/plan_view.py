"""What a study will do, for the terminal."""

from collections import Counter

from geoml.cli.terminal import console, new_table, show_titled
from geoml.spec.candidates import candidate_count
from geoml.study.prepare import Study
from geoml.wording import counted


def show_opening(study: Study) -> None:
    table = study.table
    rows = f"{len(table.y):,}{' synthetic' if study.spec.dataset.synthetic else ''} rows"
    inputs, candidates = (
        counted(len(table.schema.inputs), "input"),
        counted(_candidates(study), "candidate"),
    )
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
        count = f"{'up to ' if entry.tune else ''}{candidate_count(entry, spec.optimizer):,}"
        table.add_row(label, entry.kind, count, entry.optimizer.name if entry.optimizer else "")
    show_titled("Models", table)
    console.print(f"\n{counted(_candidates(study), 'candidate')}. Split: {_split(study)}.")
    console.print(
        f"Ranked by FRM on {', '.join(spec.rated_metrics)}, over {', '.join(spec.ranking.parts or ())}."
    )
    if blend := spec.blend:
        by = f" by {(blend.optimizer or spec.optimizer).name}" if blend.method == "weighted" else ""
        console.print(f"Ensemble: {blend.method}{by}, on {blend.part} predictions.")


def _candidates(study: Study) -> int:
    return sum(candidate_count(entry, study.spec.optimizer) for entry in study.spec.entries.values())


def _split(study: Study) -> str:
    split, outer = study.partition.main, study.partition.outer
    words = [f"{len(rows):,} {part}" for part, rows in split.parts.items() if part != "cv"]
    words[0] += f" in {split.fold_count} folds" if split.fold_count else ""
    if outer:
        words.append(
            f"tested in {len(outer[0])} outer folds" + (f", {len(outer)} times" if len(outer) > 1 else "")
        )
    return ", ".join(words)
