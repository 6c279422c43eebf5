"""The names in a run folder, and its format's version."""

import hashlib
from dataclasses import dataclass

from geoml.arrays import Floats
from geoml.records import Record

# Raise this when a release could not read, or would misread, what the new code writes: a record's tag or
# fields, a key of run.json, a table's columns. With it, add a migration to `folder` and a test fixture.
FORMAT = 1

INFO = "run.json"
SPEC = "spec.yaml"
DATA = "data.csv"
TABLES = "tables"
MODELS = "models"

# Columns of the tables that hold users' words, even when a label looks like a number.
TEXT_COLUMNS = (
    "model", "other", "part", "column", "feature", "unit", "name", "where", "reason", "params", "status",
    "formula", "expression", "equation", "coefficient", "note", "problem",
    "validity", "citation", "published", "setting",
)  # fmt: skip


def checksum(content: bytes) -> str:
    """As run.json records it."""
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True, eq=False)
class Matrix(Record, tag="matrix"):
    """data.csv as the models saw it, so that no later reader has to parse it the same way."""

    X: Floats
    y: Floats
