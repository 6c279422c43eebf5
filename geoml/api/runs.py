"""The runs that `geoml.run` and `geoml.load` return, with the commands as methods."""

import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Self

import pandas as pd

from geoml.engine.threads import one_thread
from geoml.errors import UserError
from geoml.runs.folder import Folder, Run
from geoml.runs.model import LEVEL
from geoml.runs.prediction import PredictOptions, predict_table
from geoml.runs.synthetic import marked
from geoml.runs.targets import MultiRun, load_any

Texts = str | Sequence[str]
TableSource = pd.DataFrame | str | PathLike[str]


class Commands(Folder):
    """The arguments are the options of the commands. One that may be repeated takes a text or a list."""

    def predict(
        self,
        frame: TableSource | None = None,
        *,
        target: str | None = None,
        model: str | None = None,
        level: float = LEVEL,
        design: float | None = None,
        design_of: str = "single",
    ) -> pd.DataFrame:
        """The rows' own columns, then `predicted`, `lower`, `upper`, `outside_domain` and its reason.

        `design` adds the value that one result, or with `design_of="mean"` the mean of many, falls below
        with that probability. A constant needs no rows. Several targets give `predicted_fc` and so on.
        """
        source = None if frame is None else _frame_or_path(frame)
        options = PredictOptions(model, level, design, design_of)
        with one_thread():
            answer, notices = predict_table(self._narrowed(target), source, options)
        _warn(notices)
        return answer

    def update(
        self,
        table: TableSource,
        *,
        out: str | PathLike[str] | None = None,
        site: str | None = None,
        target: str | None = None,
    ) -> Self:
        """A new run, refined by the table's measured rows, in a folder under `out` or else beside this one.

        `site` names the column of the rows' sites, where the run has none.
        """
        from geoml.runs.update import update_run

        place = None if out is None else Path(out)
        with one_thread():
            folder, notices = update_run(self, _frame_or_path(table), place, site, target=target)
        _warn(notices)
        return type(self)(folder)

    def evaluate(
        self,
        table: TableSource,
        *,
        target: str | None = None,
        model: str | None = None,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """The scores on new measurements, in a row for each target. A check that fails is a warning."""
        from geoml.runs.evaluate import evaluate_table

        with one_thread():
            result = evaluate_table(self._narrowed(target), _frame_or_path(table), model, level)
        failed = [f"Check failed: {each.check}." for each in result.checks if not each.passed]
        _warn([*result.notices, *failed])
        return marked(result.scores, self.synthetic)

    def solve(
        self,
        require: Texts = (),
        *,
        at_least: float | None = None,
        at_most: float | None = None,
        target: str | None = None,
        minimize: str | None = None,
        fix: Texts = (),
        where: Texts = (),
        confidence: float = 0.95,
        options: int = 5,
        model: str | None = None,
    ) -> pd.DataFrame:
        """The settings that meet all requirements, best first. If none does, it is empty, and warns why."""
        from geoml.design.question import Question
        from geoml.design.requirements import read_requirements
        from geoml.design.solve import solve

        if options < 1:
            raise UserError(f"options is {options}, but must be 1 or more.")
        lows, highs = ([] if value is None else [value] for value in (at_least, at_most))
        requirements = read_requirements(_listed(require), lows, highs, target)
        with one_thread():
            question = Question(self, requirements, _listed(fix), _listed(where), minimize)
            answer = solve(question, confidence, model, options)
            table = answer.table()
        _warn([*answer.obstacles, *answer.notices])
        return marked(table, self.synthetic)

    def suggest(
        self,
        require: Texts = (),
        *,
        target: str | None = None,
        minimize: str | None = None,
        count: int = 4,
        fix: Texts = (),
        where: Texts = (),
        ranges: Texts = (),
        candidates: TableSource | None = None,
    ) -> pd.DataFrame:
        """The next batch to test, as rows for the run's table. `candidates` is the option `--from`."""
        from geoml.design.question import Question
        from geoml.design.requirements import read_requirements
        from geoml.design.suggest import suggest

        source = None if candidates is None else _frame_or_path(candidates)
        requirements = read_requirements(_listed(require))
        with one_thread():
            run = self._narrowed(target)
            question = Question(run, requirements, _listed(fix), _listed(where), minimize, _listed(ranges))
            batch = suggest(question, count, source)
        _warn(batch.notices)
        return marked(batch.table(), self.synthetic)

    def _repr_html_(self) -> str:
        from geoml.api.notebook import run_html

        return run_html(self)

    def _narrowed(self, target: str | None) -> Folder:
        return self.target(target) if target else self


class FinishedRun(Commands, Run):
    pass


class FinishedMultiRun(Commands, MultiRun):
    run_type = FinishedRun


def load_run(folder: str | PathLike[str]) -> FinishedRun | FinishedMultiRun:
    if not isinstance(folder, str | PathLike):
        raise UserError(f"geoml.load takes the path of a run folder, not a {type(folder).__name__}.")
    run = load_any(folder)
    return FinishedRun(run) if isinstance(run, Run) else FinishedMultiRun(run)


def _listed(texts: Texts) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts


def _frame_or_path(table: TableSource) -> pd.DataFrame | Path:
    if not isinstance(table, pd.DataFrame | str | PathLike):
        raise UserError(f"A table is a pandas DataFrame or a file's path, not a {type(table).__name__}.")
    return table if isinstance(table, pd.DataFrame) else Path(table)


def _warn(notices: Sequence[str]) -> None:
    """From the user's line that called the method."""
    for notice in notices:
        warnings.warn(notice, stacklevel=3)
