"""The inputs that an ablation leaves out, and what is wrong with `analyses` beside the table."""

from collections.abc import Iterator, Sequence

from geoml.data.parsing.names import index_meant
from geoml.data.splits import Split
from geoml.data.table import Schema
from geoml.errors import name_hint
from geoml.spec.analyses import Ablation
from geoml.spec.messages import SpecProblem
from geoml.spec.schema import Spec

_MOST_REFITS = 20_000


def analysis_problems(spec: Spec, schema: Schema, split: Split) -> Iterator[SpecProblem]:
    rounds = spec.analyses.rounds(len(schema.inputs))
    if rounds and not split.fold_count:
        yield ("analyses",), "analyses fit the selected model again on its folds, so they need split.folds."
    if (fits := rounds * split.fold_count) > _MOST_REFITS:
        text = f"analyses would fit the selected model {fits:,} times; the limit is {_MOST_REFITS:,}."
        yield ("analyses",), f"{text} Use fewer folds, sets or draws."
    if not (ablation := spec.analyses.ablation):
        return
    if not schema.inputs:
        yield ("analyses",), "analyses.ablation: there is no input to leave out."
    known = _names(schema)
    for label, names in ablation.sets.items():
        for name in names:
            if index_meant(name, known) is None:
                text = f"analyses.ablation.sets: {name} is not an input. {name_hint(name, known)}"
                yield ("analyses", "ablation", "sets", label), text


def left_out_inputs(ablation: Ablation, schema: Schema) -> list[tuple[str, tuple[int, ...]]]:
    """Each trial's name and its inputs. Those derived from one go with it, or they would give it away."""
    known = _names(schema)

    def with_derived(names: Sequence[str]) -> tuple[int, ...]:
        meant = (index_meant(name, known) for name in names)
        return schema.made_of({known[index] for index in meant if index is not None})

    trials = [(each.name, schema.made_of({each.name})) for each in schema.inputs if ablation.each]
    return trials + [(label, with_derived(names)) for label, names in ablation.sets.items()]


def _names(schema: Schema) -> list[str]:
    return [column.name for column in (*schema.inputs, *schema.sources)]
