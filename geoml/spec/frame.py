"""A data frame in place of a spec's table."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from geoml.data.write import write_csv
from geoml.errors import UserError
from geoml.spec.document import Document

_FILE_NAME = "data frame"  # as messages and the report call it
_READING = {"header_row": 1, "decimal": "point", "encoding": "utf-8", "sheet": None, "join": []}


@contextmanager
def frame_as_table(document: Document, frame: pd.DataFrame) -> Iterator[None]:
    """Points the spec at a copy in a temporary file, so that a frame meets every check that a file does."""
    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"data is a pandas DataFrame, not a {type(frame).__name__}. A file is dataset.path.")
    if frame.columns.nlevels > 1:
        raise UserError("The data frame has several levels of column names. Give each column one name.")
    dataset = document.content.setdefault("dataset", {})
    if not isinstance(dataset, dict):
        raise UserError(f"{document.locate(['dataset'])}dataset holds settings, such as dataset.target.")
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    if coded := _coded_columns(frame):
        stated = dataset.get("categorical") or []
        dataset["categorical"] = [*(stated if isinstance(stated, list) else [stated]), *coded]
    with TemporaryDirectory(prefix="geoml-") as folder:
        path = Path(folder) / _FILE_NAME
        write_csv(frame, path)
        dataset.update(_READING, path=str(path))
        yield


def _coded_columns(frame: pd.DataFrame) -> list[str]:
    """Categories that could pass for numbers."""
    return [
        str(name)
        for name, dtype in frame.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.astype(str).str.contains(r"\d").any()
    ]
