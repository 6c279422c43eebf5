"""Everything that is settled, and every mistake that can be found, before the first fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.data.loading.load import load_table
from geoml.data.splits import find_blocks
from geoml.data.table import Table
from geoml.errors import UserError
from geoml.evaluation.metrics import score
from geoml.models.base import Shape
from geoml.settings import Settings
from geoml.spec.candidates import TuningBox, grid_points, kind_of, params_at
from geoml.spec.defaults import with_log_defaults, with_part_defaults, with_portfolio
from geoml.spec.document import Document
from geoml.spec.load import SpecError, SpecSource, located, read_document, validate
from geoml.spec.messages import SpecProblem
from geoml.spec.rules import out_of_sample_part, part_problems
from geoml.spec.schema import Entry, Spec
from geoml.study.left_out_inputs import analysis_problems
from geoml.study.limits import search_problem, work_problems
from geoml.study.partition import Partition, partition_table
from geoml.study.scaling import resolve_scale, scale_problems, table_on_scale

_LEAST_WEIGHTING_ROWS = 3


@dataclass(frozen=True)
class Study:
    spec: Spec  # with every default filled in
    table: Table
    partition: Partition

    def scores(self, rows: Ints, predicted: Floats, inputs_left_out: int = 0) -> dict[str, float]:
        """Every metric that the spec needs, for predictions of these rows."""
        schema = self.table.schema
        inputs = len(schema.inputs) - inputs_left_out
        return score(self.spec.scored_metrics, self.table.y[rows], predicted, schema.scale, inputs)


def prepare(source: SpecSource, overrides: Sequence[str] = ()) -> Study:
    """A study of one target."""
    return prepare_document(read_document(source, overrides))


def prepare_document(document: Document) -> Study:
    try:
        spec = validate(document)
    except SpecError as error:
        raise UserError(*error.problems, *_table_problems(error.sound, document)) from None
    table = _load(spec, document)
    blocks = find_blocks(table.X, table.groups, spec.split.keep_replicates)
    return study_of(spec, table, partition_table(spec, table, document, blocks), document)


def study_of(spec: Spec, table: Table, partition: Partition, document: Document) -> Study:
    spec = spec.model_copy(update={"split": partition.settings})
    problems = [*part_problems(spec, partition.parts), *_weight_problems(spec, partition)]
    if table.sites and partition.main.folds is None:
        problems.append((("split", "folds"), "dataset.site needs split.folds, to see its sites as new ones."))
    if spec.models is None:
        spec = with_portfolio(spec, shape_of(table, partition.main.train))
    problems += _entry_problems(spec, table, partition)
    problems += analysis_problems(spec, table.schema, partition.main)
    problems += work_problems(spec, partition.splits, len(table.y))
    scale = resolve_scale(spec, table, partition.main.train)
    problems += scale_problems(spec, table, partition.main.train, scale)
    if problems:
        raise UserError(*located(document, problems))
    table = table_on_scale(table, scale)
    if scale.log:
        spec = with_log_defaults(spec, document)
    return Study(with_part_defaults(spec, partition.parts), table, partition)


def shape_of(table: Table, rows: Ints) -> Shape:
    widths = [
        1 if column.levels is None else len(np.unique(table.X[rows, index]))
        for index, column in enumerate(table.schema.inputs)
    ]
    return Shape(len(rows), sum(widths))


def typical_params(entry: Entry) -> list[Settings]:
    """A candidate for each grid point, in the middle of any tuned ranges."""
    middle = [0.5] * len(entry.tune)
    return [params_at(entry, TuningBox(entry, point).point_at(middle)) for point in grid_points(entry)]


def columns_named(spec: Spec) -> set[str]:
    """The names in the models' formulas."""
    return {
        name
        for entry in spec.entries.values()
        for params in typical_params(entry)
        for name in kind_of(entry).columns_named(params)
    }


def _load(spec: Spec, document: Document) -> Table:
    return load_table(
        spec.dataset,
        part_column=spec.split.column,
        named=columns_named(spec),
        locate=lambda key: document.locate(key.split(".")),
    )


def _table_problems(spec: Spec | None, document: Document) -> tuple[str, ...]:
    try:
        if spec:
            _load(spec, document)
    except UserError as error:
        return error.problems
    return ()


def _weight_problems(spec: Spec, partition: Partition) -> Iterator[SpecProblem]:
    if not spec.blend or spec.blend.method == "mean":
        return
    part = spec.blend.part or out_of_sample_part(partition.parts)
    rows = min(len(split.parts.get(part, ())) for split in partition.splits)
    if part == "validation" and 0 < rows < _LEAST_WEIGHTING_ROWS:
        text = f"Too few validation rows to weight an ensemble: {rows}, and it takes {_LEAST_WEIGHTING_ROWS}."
        yield ("split", "validation"), f"{text} Hold out more, or weight it on folds."


def _entry_problems(spec: Spec, table: Table, partition: Partition) -> Iterator[SpecProblem]:
    rows = min(len(split.train) for split in partition.splits)
    least = max(kind_of(entry).least_rows for entry in spec.entries.values())
    if rows < least:
        text = f"Too few rows: {rows} to train on, and these models need {least}. A `curve` takes fewer."
        yield ("dataset", "path"), text
    shape = shape_of(table, partition.main.train)
    searches = 0
    for label, entry in spec.entries.items():
        kind = kind_of(entry)
        optimizer = entry.optimizer or spec.optimizer
        if spec.dataset.trends and not kind.obeys_trends:
            text = f"the kind {entry.kind} cannot obey dataset.trends. Use gp, gbm or equation."
            yield ("models", label), f"models.{label}: {text}"
        for params in typical_params(entry):
            for text in kind.problems(params, table.schema.inputs, table.schema.target):
                yield ("models", label), f"models.{label}: {text}"
            if kind.search_seconds([params], shape, optimizer):
                searches += optimizer.repeats
    if spec.dataset.trends and spec.blend and spec.blend.method == "stacking":
        text = "stacking may give a model a negative weight, and so cannot obey dataset.trends. Use weighted."
        yield ("ensemble",), f"ensemble: {text}"
    if problem := search_problem(searches):
        yield ("models",), problem
