"""A run of several targets: a folder with a whole run for each of them under `targets/`."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from geoml.errors import NoResults, UserError
from geoml.evaluation.checks import CheckResult
from geoml.runs.folder import Folder, Run, finished
from geoml.runs.info import TargetsInfo
from geoml.runs.layout import INFO
from geoml.runs.synthetic import SYNTHETIC_COLUMN
from geoml.runs.writer import Files, table_file

T = TypeVar("T")

TARGETS = "targets"
_LONGEST_NAME = 30  # of a target's folder: Windows limits a whole path
_STACKED_TABLES = ("leaderboard", "predictions", "rows", "excluded")


class MultiRun(Folder):
    """`targets` holds each target's own run, in the spec's order."""

    metadata: TargetsInfo
    run_type = Run

    def __init__(self, path: str | PathLike[str]) -> None:
        super().__init__(path)
        with self._decoding(INFO):
            self.metadata = TargetsInfo.model_validate(self._checked_info())
        self.status = self.metadata.status
        self._targets = {
            name: self.run_type(self._file(f"{folder}/{INFO}").parent)
            for name, folder in self.metadata.targets.items()
        }
        self.synthetic = any(run.synthetic for run in self._targets.values())

    @property
    def targets(self) -> dict[str, Run]:
        return self._targets

    def table(self, name: str) -> pd.DataFrame:
        """That table of every target, one below the other, behind a column `target`."""
        return stacked({target: run.table(name) for target, run in self.targets.items()})

    def gathered_tables(self) -> Files:
        files: Files = {}
        for name in _STACKED_TABLES:
            files |= table_file(name, self.table(name), self.synthetic)
        return files

    def findings(self, notices: Sequence[str] = ()) -> dict[str, Any]:
        """What run.json gathers from the finished targets."""
        infos = {name: run.metadata for name, run in self.targets.items()}
        return {
            "headlines": {name: info.headline for name, info in infos.items()},
            "checks": named_checks({name: info.checks for name, info in infos.items()}),
            "notices": [*named_notices({name: info.notices for name, info in infos.items()}), *notices],
        }


def each_measured(
    run: Folder, names: Collection[str], work: Callable[[Run], T]
) -> tuple[dict[str, T], list[str]]:
    """`work` on each of these targets that a table has results of, and a notice of each other."""
    if not run.has_several:
        return {name: work(own) for name, own in run.targets.items()}, []
    done = {}
    passed_over = []
    for name in names:
        with naming(name):
            try:
                done[name] = work(run.targets[name])
            except NoResults as error:
                passed_over.append(f"{name} is passed over: {error}")
    if not done:
        raise UserError(*passed_over)
    return done, passed_over


def target_folders(names: Sequence[str]) -> dict[str, str]:
    """The number in front keeps the order, and parts names that differ only in case or in signs."""
    plain = [re.sub(r"\W+", "_", name)[:_LONGEST_NAME].strip("_") for name in names]
    return {name: f"{TARGETS}/{index + 1}_{plain[index]}" for index, name in enumerate(names)}


def enclosing_run(folder: Path) -> Path | None:
    """The run of several targets that this folder is one target of."""
    parent = folder.resolve().parent
    return parent.parent if parent.name == TARGETS and (parent.parent / INFO).is_file() else None


def named_checks(checks: Mapping[str, Sequence[CheckResult]]) -> list[CheckResult]:
    return [replace(each, check=f"{name}: {each.check}") for name, own in checks.items() for each in own]


def stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    frames = [table.assign(target=name) for name, table in tables.items() if len(table.columns)]
    if not frames:
        return pd.DataFrame()
    table = pd.concat(frames, ignore_index=True)
    return table[sorted(table.columns, key=lambda name: (name != "target", name == SYNTHETIC_COLUMN))]


def named_notices(notices: dict[str, list[str]]) -> list[str]:
    """Each behind its target's name, but once and bare if every target has it."""
    shared = [
        notice for notice in next(iter(notices.values())) if all(notice in own for own in notices.values())
    ]
    named = [
        notice if notice.startswith(f"{name} ") else f"{name}: {notice}"
        for name, own in notices.items()
        for notice in own
        if notice not in shared
    ]
    return [*shared, *named]


@contextmanager
def naming(target: str) -> Iterator[None]:
    """Says which target a refusal is of."""
    try:
        yield
    except UserError as error:
        raise UserError(*error.problems, f"That is for the target {target}.") from None


def open_any(path: str | PathLike[str]) -> Run | MultiRun:
    """A run of one target or of several, finished or not."""
    return MultiRun(path) if Folder(path).has_several else Run(path)


def load_any(path: str | PathLike[str], target: str | None = None) -> Run | MultiRun:
    """A finished run, or with `target` the run of that target."""
    run = finished(open_any(path))
    return run.target(target) if target else run
