"""The names in a run folder, and its format's version."""

from dataclasses import dataclass

from geoml.arrays import Floats
from geoml.records import Record

# Raise this when a release could not read, or would misread, what the new code writes: a record's tag or
# fields, a key of run.json, a table's columns. With it, add a test fixture, and say what older folders
# mean: by a default of the new field, or for a setting in `saved_spec`.
FORMAT = 4

INFO = "run.json"
SPEC = "spec.yaml"
DATA = "data.csv"
TABLES = "tables"
MODELS = "models"
SET_ASIDE = "set_aside"
REPORT_PAGE = "report.html"

# Columns of the tables that hold users' words, even when a label looks like a number.
TEXT_COLUMNS = (
    "model", "other", "part", "column", "feature", "unit", "name", "where", "reason", "params", "status",
    "formula", "expression", "equation", "coefficient", "note", "problem",
    "validity", "citation", "published", "setting", "curve", "site", "file", "inputs", "best_addition",
    "left_out",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Matrix(Record, tag="matrix"):
    """data.csv as the models saw it, so that no later reader has to parse it the same way."""

    X: Floats
    y: Floats
