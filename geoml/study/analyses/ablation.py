"""What the selected model loses without each input, or set of inputs."""

from dataclasses import replace

from geoml.evaluation.fold_tests import verdicts
from geoml.models.base import Row
from geoml.spec.analyses import Ablation
from geoml.study.analyses.refit import Refitter
from geoml.study.left_out_inputs import left_out_inputs

NOTHING = "(none)"


def ablation_rows(refitter: Refitter, settings: Ablation) -> list[Row]:
    """The model with all of its inputs comes first."""
    schema = refitter.study.table.schema
    trials = left_out_inputs(settings, schema)
    some_left = [inputs for _, inputs in trials if len(inputs) < len(schema.inputs)]
    variants = [replace(refitter.whole, left_out=inputs) for inputs in some_left]
    fitted = dict(zip(some_left, refitter.fit(variants), strict=True))
    refits = [fitted.get(inputs) or refitter.mean_alone() for _, inputs in trials]
    tests = verdicts([refitter.against_reference([refit]) for refit in refits])
    first = {"model": refitter.label, "left_out": NOTHING, "inputs": ""}
    rows = [first | refitter.scores([refitter.reference]) | {"status": refitter.reference.status}]
    for (name, inputs), refit, test in zip(trials, refits, tests, strict=True):
        row = first | {"left_out": name, "inputs": "; ".join(schema.inputs[index].name for index in inputs)}
        rows.append(row | refitter.scores([refit], len(inputs)) | test | {"status": refit.status})
    return rows
