"""Putting a study on its scale. Only the training rows have a say in it."""

from collections.abc import Iterator
from dataclasses import replace

from geoml.arrays import Ints
from geoml.data.roles.target_scale import natural_limits, spans_decades
from geoml.data.table import Table
from geoml.errors import listed
from geoml.evaluation.checks import Check
from geoml.scale import Scale
from geoml.spec.messages import SpecProblem
from geoml.spec.schema import Spec

# The figures whose size, unlike that of R² or a coverage, means nothing without the scale.
_SIZED_FIGURES = {"rmse", "mse", "ase", "mae", "bias", "u95", "width"}


def resolve_scale(spec: Spec, table: Table, train: Ints) -> Scale:
    y = table.y[train]
    settings = spec.dataset
    low, high = settings.limits or natural_limits(y)
    log = spans_decades(y) if settings.scale == "auto" else settings.scale == "log"
    if not log or y.max() <= 0:
        return Scale(log, low, high)
    # A zero is read as a result below the test's reach, and gets the usual half of the least one.
    return Scale(log, low, high, zero=float(y[y > 0].min()) / 2, logarithm=f"ln {table.schema.target.name}")


def scale_problems(spec: Spec, table: Table, train: Ints, scale: Scale) -> Iterator[SpecProblem]:
    y = table.y[train]
    rows = table.file_rows[train]
    target = table.schema.target.name
    if scale.log and y.min() < 0:
        text = f"{target} is negative in the rows {listed(rows[y < 0])}"
        yield ("dataset", "scale"), f"dataset.scale: log takes no negative values, and {text}."
    beyond = scale.is_beyond_limits(y)
    if beyond.any():
        text = f"{target} is outside dataset.limits in the rows {listed(rows[beyond])}"
        yield ("dataset", "limits"), f"{text}. Mend or exclude them, or widen the limits."
    if scale.log and spec.dataset.scale == "auto":
        yield from _ambiguous_checks(spec, target)


def _ambiguous_checks(spec: Spec, target: str) -> Iterator[SpecProblem]:
    """A limit that was meant in the target's units could pass on the logarithm, whatever the model."""
    for index, line in enumerate(spec.checks):
        if Check.parse(line).figure in _SIZED_FIGURES:
            yield (
                ("checks", str(index)),
                f"checks: {line}: {target} spans decades, so it would be scored as ln {target}. Say which "
                "is meant, with dataset.scale: log or dataset.scale: linear.",
            )


def table_on_scale(table: Table, scale: Scale) -> Table:
    """The table with `y` on the scale, and with settings that state it."""
    resolved = {"scale": "log" if scale.log else "linear", "limits": (scale.low, scale.high)}
    notices = table.notices
    if scale.log and len(rows := table.file_rows[table.y <= 0]):
        notices += (
            f"{table.schema.target.name} has no logarithm in the rows {listed(rows)}, and counts there as "
            f"{scale.zero:.3g}, half the least training result. If they were not measured, exclude them.",
        )
    return replace(
        table,
        schema=replace(table.schema, scale=scale),
        y=scale.forward(table.y),
        unscaled=table.y,
        copy_settings=table.copy_settings.model_copy(update=resolved),
        notices=notices,
    )
