"""A run's records as JSON for the browser's evaluator, which `evaluator/records.js` reads back.

Records keep their tags and fields. `_changes` lists where the page holds something else: what Python can work
out once, such as a formula's tree, and what would only make the page larger.
"""

import base64
from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geoml.columns import Column
from geoml.data.parsing.cells import label_key, text_of
from geoml.data.parsing.names import Header
from geoml.data.parsing.units import unit_spellings
from geoml.evaluation.covariance import CoefficientCovariance
from geoml.evaluation.linearised import Linearisation
from geoml.formula import parse
from geoml.formula.calculus import derivative
from geoml.formula.tree import Apply, Name, Node, Number
from geoml.predictors.blend import Blend
from geoml.predictors.formula import Expression
from geoml.predictors.trees import Trees
from geoml.records import Record
from geoml.runs.folder import Run
from geoml.runs.model import SavedModels
from geoml.runs.sites import Sites, SiteView, tests_used
from geoml.typography import Symbols


class NotInBrowser(Exception):
    """A record that the evaluator has no twin of, such as a plugin's model."""


class Fields(dict[str, Any]):
    """Becomes an object. Any other mapping has users' names for keys, and becomes a Map."""


class Exporter:
    def __init__(self, known_tags: Collection[str]) -> None:
        self._known_tags = known_tags
        self._arrays: dict[tuple[str, tuple[int, ...], bytes], int] = {}

    def packed(self, value: Any) -> Any:
        match value:
            case Record():
                if value.tag not in self._known_tags:
                    raise NotInBrowser(value.tag)
                own = {field.name: getattr(value, field.name) for field in fields(value)}
                return self.packed(Fields(own | _changes(value), type=value.tag))
            case np.ndarray():
                return {"type": "array", "index": self._index_of(value)}
            case Fields():
                return {name: self.packed(item) for name, item in value.items()}
            case Mapping():
                return {"type": "dict", "items": [[key, self.packed(item)] for key, item in value.items()]}
            case tuple() | list():
                return [self.packed(item) for item in value]
            case np.generic():
                return value.item()
        return value

    def arrays(self) -> list[dict[str, Any]]:
        """Those of all that was packed, each once."""
        return [
            {"dtype": dtype, "shape": shape, "base64": base64.b64encode(content).decode()}
            for dtype, shape, content in self._arrays
        ]

    def _index_of(self, array: NDArray[Any]) -> int:
        if array.dtype.kind != "f":
            fits_a_byte = np.array_equal(array, array.astype(np.uint8))
            array = array.astype(np.uint8 if fits_a_byte else np.int32)
        return self._arrays.setdefault((array.dtype.name, array.shape, array.tobytes()), len(self._arrays))


def _changes(record: Record) -> dict[str, Any]:
    match record:
        case Column():
            return _column_changes(record)
        case Expression():
            return {"text": _tree(parse(record.text).root)}
        case Linearisation():
            root = parse(record.formula).root
            root = Apply("ln", (root,)) if record.log else root
            return {"formula": [_tree(derivative(root, name)) for name in record.coefficients]}
        case CoefficientCovariance():
            return {"is_known": record.is_known, "group_leverages": None}
        case Blend():
            used = np.flatnonzero(record.weights)
            return {"members": [record.members[index] for index in used], "weights": record.weights[used]}
        case Trees():
            is_split = record.left != np.arange(len(record.left))
            splits = {name: getattr(record, name)[is_split] for name in ("feature", "threshold", "left")}
            is_float32 = record.threshold.dtype == np.float32
            return splits | {"value": record.value[~is_split], "is_split": is_split, "is_float32": is_float32}
    return {}


def _column_changes(column: Column) -> dict[str, Any]:
    header = Header(column.name)
    formula = parse(column.formula, comparisons=True) if column.formula else None
    return {
        "formula": _tree(formula.root) if formula else None,
        "needs": formula.names if formula else None,
        "stem": header.stem if header.unit else column.name,
        "unit_spellings": unit_spellings(column.unit) if column.unit else (),
        "label": column.label,
        "spans": Symbols([column.display]).spans(column.label),
    }


def _tree(node: Node) -> Any:
    """As `evaluator/formula.js` takes it."""
    if isinstance(node, Apply):
        return [node.operator, *map(_tree, node.operands)]
    if isinstance(node, Number):
        return node.value
    return Fields(name=node.name) if isinstance(node, Name) else Fields(text=label_key(text_of(node.text)))


def selected_model(run: Run) -> Fields:
    """All that `predict` reads of one target."""
    models = run.study_models
    return Fields(
        schema=models.schema,
        predictor=models.predictors[models.selected],
        calibration=models.calibrations[models.selected],
        domain=models.domain_of(models.selected),
        fills_blanks=bool(models.schema.filled_by("median", "model")),
        sites=_sites(run.sites, models) if run.sites else None,
    )


def _sites(sites: Sites, models: SavedModels) -> Fields:
    label = models.selected
    predictor = models.predictors[label]
    calibration = models.calibrations[label]
    known = {}
    for name, fold in zip(sites.names, sites.folds, strict=True):
        rows = sites.rows_of(name)
        used = tests_used(rows)
        known[label_key(name)] = Fields(
            name=name, fold=fold, tests=len(rows), X=sites.X[used], y=sites.y[used]
        )
    return Fields(
        encoding=sites.encoding,
        process=sites.processes[label],
        correction=SiteView.of(predictor, sites.encoding, calibration, models.schema.scale).correction,
        fold_predictors=sites.fold_predictors.get(label, ()),
        known=known,
        own=sites.own,
    )


def specimens(run: Run) -> Fields:
    """The training rows: their inputs, their results, and the cells that a user would type for them."""
    schema = run.study_models.schema
    X, measured, rows = run.training()
    data = run.data().iloc[rows]
    cells: dict[str, Any] = {}
    for column in schema.sources:
        if not column.formula and column.name in data:
            cells[column.name] = data[column.name].tolist()
    for column, values in zip(schema.inputs, X.T, strict=True):
        levels = dict(enumerate(column.levels or ()))
        cells[column.name] = [levels.get(value, "") for value in values] if levels else values
    name_column = run.metadata.data.name_column or schema.site
    names = [text_of(name) for name in data[name_column]] if name_column in data else None
    return Fields(X=X, measured=measured, cells=cells, names=names)
