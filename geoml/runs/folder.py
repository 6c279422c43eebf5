"""Reading a run folder. Nothing here runs code from it, or follows a path out of it."""

import io
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from pydantic import ValidationError

from geoml.arrays import Floats, Ints
from geoml.data.parsing.names import index_meant
from geoml.data.write import read_csv
from geoml.errors import UserError, listed, name_hint
from geoml.records import R
from geoml.runs import bundle
from geoml.runs.checksums import as_written
from geoml.runs.info import OWN_CHECKSUM, FolderInfo, Headline, RunInfo, own_checksum
from geoml.runs.layout import DATA, FORMAT, INFO, MODELS, SPEC, TABLES, TEXT_COLUMNS, Matrix
from geoml.runs.model import SavedModels
from geoml.runs.sites import Sites
from geoml.shell import quoted

if TYPE_CHECKING:
    from geoml.spec.schema import Spec

AnyFolder = TypeVar("AnyFolder", bound="Folder")


class Folder:
    """A run folder, of one target or of several. It can stand wherever a path can.

    `info` is run.json as plain values, for users' programs. geoml itself reads `metadata`.
    """

    status: str
    synthetic: bool
    metadata: FolderInfo

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        if not (self.path / INFO).is_file():
            raise UserError(f"{self.path} is not a run folder: it has no {INFO}.")
        with self._decoding(INFO):
            self.info: dict[str, Any] = json.loads(self._file(INFO).read_bytes())
            self.has_several = "targets" in self.info

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"

    @property
    def targets(self) -> "dict[str, Run]":
        """The run of each target, by its name."""
        raise NotImplementedError

    def target(self, name: str | None = None) -> "Run":
        """The run of the target that this name means, as it would a column. A lone target needs no name."""
        names = list(self.targets)
        if name is None and len(names) > 1:
            raise UserError(f"{self.path} has several targets: {listed(names)}. Name one with --target.")
        index = 0 if name is None else index_meant(name, names)
        if index is None:
            raise UserError(f"{name} is not a target of {self.path}. {name_hint(str(name), names)}")
        return self.targets[names[index]]

    def checked_files(self, members: Iterable[str]) -> dict[str, bytes]:
        return {member: self._read(member) for member in members}

    def _read(self, member: str) -> bytes:
        """A file of the folder as the run wrote it. Every file is read through here, and so is checked."""
        content = self._file(member).read_bytes()
        if member not in self.metadata.checksums and self.metadata.format == 1:
            return content  # the first folders of format 1 have no checksums of their result tables
        original = as_written(content, self.metadata.checksums.get(member, ""))
        if original is None:
            raise self._damage(member, f"its checksum is not the one in {INFO}")
        return original

    def _checked_info(self) -> dict[str, Any]:
        content = dict(self.info)
        if content["format"] > FORMAT:
            raise UserError(
                f"{self.path} has format {content['format']}, from a newer geoml. "
                f"This one reads formats up to {FORMAT}: upgrade it."
            )
        if content["format"] > 1:
            recorded = content.pop(OWN_CHECKSUM)
            if recorded != own_checksum(content):
                raise self._damage(INFO, f"it does not match its {OWN_CHECKSUM}")
        return content

    def _file(self, member: str) -> Path:
        file = self.path / member
        if not file.resolve().is_relative_to(self.path.resolve()):
            raise UserError(f"{file} is a link that leads out of the run folder, and is not followed.")
        if not file.is_file():
            raise UserError(f"{file} is missing: the run folder is damaged. Copy it again, whole.")
        return file

    @contextmanager
    def _decoding(self, member: str) -> Iterator[None]:
        """For a block that only turns the file's bytes into objects, so that a failure is the file's."""
        try:
            yield
        except UserError:
            raise
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(str(step) for step in first["loc"])
            raise self._damage(member, f"{key}: {first['msg']}") from error
        except KeyError as error:
            raise self._damage(member, f"{error} is unknown or missing") from error
        except (ValueError, TypeError, IndexError, BadZipFile) as error:
            raise self._damage(member, str(error)) from error

    def _damage(self, member: str, cause: str) -> UserError:
        return UserError(
            f"{self.path / member} is damaged or was edited: {cause}.",
            "Put it back as it was, or run the study again.",
        )


class Run(Folder):
    """The run of one target."""

    metadata: RunInfo

    def __init__(self, path: str | PathLike[str]) -> None:
        super().__init__(path)
        if self.has_several:
            raise UserError(f"{self.path} has several targets. Name one with --target.")
        with self._decoding(INFO):
            self.metadata = RunInfo.model_validate(self._checked_info())
        self.status = self.metadata.status
        self.synthetic = self.metadata.data.synthetic

    @property
    def targets(self) -> "dict[str, Run]":
        return {self.metadata.data.target: self}

    def site_correction(self, label: str, X: Floats) -> Floats:
        """What an update adds to the predictions of these rows, on the study's scale.

        A second model of the training rows must see them moved by as much, or it would undo the update.
        """
        if self.models is self.study_models:
            return np.zeros(len(X))
        corrected, plain = (each.predictors[label].predict(X) for each in (self.models, self.study_models))
        return np.nan_to_num(corrected - plain)

    def study_files(self) -> dict[str, bytes]:
        """All that the study wrote but run.json and the report, by path within the folder."""
        tables = [f"{TABLES}/{name}.csv" for name in self.metadata.tables]
        matrix = [f"{MODELS}/matrix.json", f"{MODELS}/matrix.npz"]
        return self.checked_files([SPEC, DATA, *tables, *matrix])

    def table(self, name: str) -> pd.DataFrame:
        """tables/<name>.csv; empty where this run has no such table."""
        if name not in self.metadata.tables:
            return pd.DataFrame()
        return read_csv(io.BytesIO(self._read(f"{TABLES}/{name}.csv")), TEXT_COLUMNS)

    def data(self) -> pd.DataFrame:
        """data.csv: the rows used, with all of the user's columns."""
        return read_csv(io.BytesIO(self._read(DATA)), self.metadata.data.text_columns)

    def training(self) -> tuple[Floats, Floats, Ints]:
        """X and y of the training part, and its row numbers in data.csv."""
        rows = self.table("rows")
        train = rows["row"][rows["part"] == "train"].to_numpy()
        return self.matrix.X[train], self.matrix.y[train], train

    @property
    def headline(self) -> Headline:
        if self.metadata.headline is None:
            raise UserError(f"{self.path / INFO} has no headline: the run has no results yet.")
        return self.metadata.headline

    @cached_property
    def spec(self) -> "Spec":
        """spec.yaml, with every setting as the run had it."""
        from geoml.runs.saved_spec import read_spec  # imports every model kind, which `predict` can spare

        with self._decoding(SPEC):
            return read_spec(self._read(SPEC), self.metadata.format)

    @cached_property
    def study_models(self) -> SavedModels:
        """As the study fitted them, for a new site."""
        return self._record("models", SavedModels)

    @cached_property
    def models(self) -> SavedModels:
        """For rows that name no site: after an update with the tests of one site, they are that site's."""
        if not (self.metadata.updates and self.sites):
            return self.study_models
        return self.study_models.at_site(self.sites, self.sites.own, self.study_models.predictors)

    @cached_property
    def sites(self) -> Sites | None:
        return self._record("sites", Sites) if f"{MODELS}/sites.json" in self.metadata.checksums else None

    @cached_property
    def matrix(self) -> Matrix:
        return self._record("matrix", Matrix)

    def _record(self, name: str, expected: type[R]) -> R:
        description = f"{MODELS}/{name}.json"
        with self._decoding(description):
            record = bundle.decode(self._read(description), self._read(f"{MODELS}/{name}.npz"))
        if not isinstance(record, expected):
            raise self._damage(description, "it holds something else")
        return record


def finished(run: AnyFolder) -> AnyFolder:
    if run.status != "complete":
        raise UserError(
            f"{run.path} is not complete: its status is {run.status}. Try `geoml resume {quoted(run.path)}`."
        )
    return run
