"""Reading a run folder. Nothing here runs code from it, or follows a path out of it."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd
from threadpoolctl import threadpool_limits

from geoml.arrays import Floats, Ints
from geoml.data.loading.new_rows import read_new
from geoml.data.table import NewRows
from geoml.data.write import read_csv
from geoml.errors import UserError
from geoml.records import R
from geoml.runs import bundle
from geoml.runs.layout import DATA, FORMAT, INFO, MODELS, SPEC, TABLES, TEXT_COLUMNS, Matrix, checksum
from geoml.runs.model import LEVEL, SavedModels

SYNTHETIC = "The data is synthetic: no figure of this run describes a real material."


class MissingFactError(KeyError):
    """A key that run.json does not have."""


class _Facts(dict[str, Any]):
    """An object of run.json. No checksum covers that file, so a key that it lacks is the sign of an edit."""

    def __missing__(self, key: str) -> NoReturn:
        raise MissingFactError(key)


class Run:
    """A run folder. It can stand wherever a path can."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        if not (self.path / INFO).is_file():
            raise UserError(f"{self.path} is not a run folder: it has no {INFO}.")
        with self._reading(INFO) as file:
            self.info: dict[str, Any] = json.loads(file.read_bytes(), object_hook=_Facts)
            if self.info["format"] > FORMAT:
                raise UserError(
                    f"{self.path} has format {self.info['format']}, from a newer geoml. "
                    f"This one reads formats up to {FORMAT}: upgrade it."
                )
            self.status: str = self.info["status"]
            self.synthetic: bool = self.info["data"]["synthetic"]

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def predict(
        self,
        frame: pd.DataFrame | str | PathLike[str],
        *,
        model: str | None = None,
        level: float = LEVEL,
        design: float | None = None,
    ) -> pd.DataFrame:
        """The rows' own columns, then `predicted`, `lower`, `upper`, `outside_domain` and its reason."""
        rows = read_new(frame if isinstance(frame, pd.DataFrame) else Path(frame), self.models.schema)
        # As on the command line: threads would change last digits, and on small blocks only spin.
        with threadpool_limits(1):
            answer, notices = self.answer(rows, model, level, design)
        for notice in notices:
            warnings.warn(notice, stacklevel=2)
        return answer

    def answer(
        self, rows: NewRows, model: str | None, level: float, design: float | None
    ) -> tuple[pd.DataFrame, list[str]]:
        """What `predict` gives for rows that are already read, and the notices that go with it."""
        models = self.models
        with self._reading(f"{MODELS}/models.json"):
            added, notices = models.answer(rows.X, models.label(model), level, design)
        added = _with_gaps(added, rows) if rows.unanswered else added
        added |= {"synthetic": True} if self.synthetic else {}
        # The user's own column of such a name is kept, beside ours.
        frame = rows.frame.rename(columns={name: f"{name} (input)" for name in added})
        return frame.assign(**added), [*rows.notices, *notices]

    def table(self, name: str) -> pd.DataFrame:
        """tables/<name>.csv; empty where this run has no such table."""
        if name not in self.info["tables"]:
            return pd.DataFrame()
        with self._reading(f"{TABLES}/{name}.csv") as file:
            return read_csv(file, TEXT_COLUMNS)

    def data(self) -> pd.DataFrame:
        """data.csv: the rows used, with all of the user's columns."""
        with self._reading(DATA) as file:
            return read_csv(file, self.info["data"]["text_columns"])

    def training(self) -> tuple[Floats, Floats, Ints]:
        """X and y of the training part, and its row numbers in data.csv."""
        rows = self.table("rows")
        train = rows["row"][rows["part"] == "train"].to_numpy()
        return self.matrix.X[train], self.matrix.y[train], train

    @cached_property
    def spec(self) -> dict[str, Any]:
        """spec.yaml as plain values: a later schema never stands between a user and an old run."""
        import yaml

        with self._reading(SPEC) as file:
            return yaml.safe_load(file.read_bytes())

    @cached_property
    def models(self) -> SavedModels:
        return self._record("models", SavedModels)

    @cached_property
    def matrix(self) -> Matrix:
        return self._record("matrix", Matrix)

    def edited(self) -> list[Path]:
        """The files that are not as the run wrote them."""
        return [self.path / member for member in self.info["checksums"] if not self._is_intact(member)]

    def _is_intact(self, member: str) -> bool:
        with self._reading(member) as file:
            return checksum(file.read_bytes()) == self.info["checksums"][member]

    def _record(self, name: str, expected: type[R]) -> R:
        contents = []
        for member in (f"{MODELS}/{name}.json", f"{MODELS}/{name}.npz"):
            with self._reading(member) as file:
                contents.append(file.read_bytes())
                if checksum(contents[-1]) != self.info["checksums"][member]:
                    raise ValueError(f"its checksum is not the one in {INFO}")
        with self._reading(f"{MODELS}/{name}.json"):
            record = bundle.decode(*contents)
            if not isinstance(record, expected):
                raise TypeError("it holds something else")
        return record

    @contextmanager
    def _reading(self, member: str) -> Iterator[Path]:
        """A file of the folder. Whatever goes wrong while it is read is that file's damage."""
        file = self.path / member
        if not file.resolve().is_relative_to(self.path.resolve()):
            raise UserError(f"{file} is a link that leads out of the run folder, and is not followed.")
        if not file.is_file():
            raise UserError(f"{file} is missing: the run folder is damaged. Copy it again, whole.")
        try:
            yield file
        except (UserError, MemoryError):
            raise
        except Exception as error:
            cause = f"{error} is unknown or missing" if isinstance(error, KeyError) else str(error)
            raise UserError(f"{file} is damaged or was edited: {cause}.") from error


def _with_gaps(added: dict[str, Any], rows: NewRows) -> dict[str, Any]:
    """The added columns at the frame's length: a row without an answer has only its reason."""
    every = pd.RangeIndex(len(rows.frame))
    answers = pd.DataFrame(added, index=every.drop(list(rows.unanswered)))
    answers = answers.astype({"outside_domain": "boolean", "outside_reason": str}).reindex(every)
    answers.loc[list(rows.unanswered), "outside_reason"] = list(rows.unanswered.values())
    return {str(name): column.array for name, column in answers.items()}


def load(path: str | PathLike[str]) -> Run:
    """A finished run."""
    run = Run(path)
    if run.status != "complete":
        raise UserError(
            f"{run.path} is not complete: its status is {run.status}. Try `geoml resume {run.path}`."
        )
    return run
