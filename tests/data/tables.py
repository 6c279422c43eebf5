"""Made-up tables for the reader's tests."""

from pathlib import Path

import numpy as np
import pytest

from geoml.data.loading.load import load_table
from geoml.data.settings import DatasetSettings
from geoml.data.write import write_csv
from geoml.errors import UserError

FILES = Path(__file__).parent / "files"
ANSWERS = Path(__file__).parent / "answers"
# Public tables that may not be redistributed. Tests of them skip without this folder.
SHARED = Path(__file__).parents[3] / "shared"

SOIL = """\
Sample,Soil,water,cement,age,UCS
S1,Clay,30,10,7,210.5
S2,Silt,32,8,28,330
S3,Clay,28,14,28,515
S4,Silt,35,7,7,120
S5,Clay,24,12,28,640
S6,Silt,27,9,28,405
"""


def save(folder, content, name="lab.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def save_frame(folder, frame):
    return save(folder, frame.to_csv(index=False))


def load(path, target="UCS", part_column=None, named=(), **settings):
    return load_table(
        DatasetSettings(path=str(path), target=target, **settings), part_column=part_column, named=named
    )


def refusal(path, *arguments, **settings):
    with pytest.raises(UserError) as caught:
        load(path, *arguments, **settings)
    return str(caught.value)


def inputs(table):
    return [column.name for column in table.schema.inputs]


def values(table, name):
    return table.X[:, inputs(table).index(name)].tolist()


def described(table):
    schema = table.schema
    return [(c.name, c.unit, c.levels, c.formula) for c in (*schema.inputs, *schema.sources, schema.target)]


def assert_copy_reads_back(table, folder, part_column=None):
    write_csv(table.frame, folder / "data.csv")
    settings = DatasetSettings.model_validate(
        table.copy_settings.model_dump() | {"path": str(folder / "data.csv")}
    )
    copy = load_table(settings, part_column=part_column)
    assert (copy.X.tobytes(), copy.y.tobytes()) == (table.X.tobytes(), table.y.tobytes())
    assert described(copy) == described(table)
    assert (copy.schema.replace, copy.schema.missing) == (table.schema.replace, table.schema.missing)
    assert np.array_equal(copy.groups, table.groups)
    assert copy.parts == table.parts
