"""The runs that `geoml.run` and `geoml.load` return, with the commands as methods."""

import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from geoml.errors import UserError
from geoml.runs.folder import Folder, Run
from geoml.runs.model import LEVEL
from geoml.runs.synthetic import marked
from geoml.runs.targets import MultiRun, load_any

Texts = str | Sequence[str]


class Commands(Folder):
    """The arguments are the options of the commands. One that may be repeated takes a text or a list."""

    synthetic: bool

    def evaluate(
        self,
        table: pd.DataFrame | str | PathLike[str],
        *,
        target: str | None = None,
        model: str | None = None,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """The scores on new measurements, in a row for each target. A check that fails is a warning."""
        from geoml.study.results.evaluate import evaluate_table

        source = table if isinstance(table, pd.DataFrame) else Path(table)
        with threadpool_limits(1):
            result = evaluate_table(self.target(target) if target else self, source, model, level)
        failed = [f"Check failed: {each.check}." for each in result.checks if not each.passed]
        return self._delivered(result.scores, [*result.notices, *failed])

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

        limits = [[] if value is None else [value] for value in (at_least, at_most)]
        requirements = read_requirements(_listed(require), limits[0], limits[1], target)
        with threadpool_limits(1):
            question = Question(self, requirements, _listed(fix), _listed(where), minimize)
            answer = solve(question, confidence, model, options)
            return self._delivered(answer.table(), [*answer.obstacles, *answer.notices])

    def suggest(
        self,
        require: Texts = (),
        *,
        minimize: str | None = None,
        count: int = 4,
        fix: Texts = (),
        where: Texts = (),
        ranges: Texts = (),
        candidates: pd.DataFrame | str | PathLike[str] | None = None,
    ) -> pd.DataFrame:
        """The next batch to test, as rows for the run's table. `candidates` is the option `--from`."""
        from geoml.design.question import Question
        from geoml.design.requirements import read_requirements
        from geoml.design.suggest import suggest

        source = (
            candidates if candidates is None or isinstance(candidates, pd.DataFrame) else Path(candidates)
        )
        requirements = read_requirements(_listed(require))
        with threadpool_limits(1):
            question = Question(self, requirements, _listed(fix), _listed(where), minimize, _listed(ranges))
            batch = suggest(question, count, source)
        return self._delivered(batch.table(), batch.notices)

    def _repr_html_(self) -> str:
        from geoml.api.notebook import run_html

        return run_html(self)

    def _delivered(self, table: pd.DataFrame, notices: list[str]) -> pd.DataFrame:
        for notice in notices:
            warnings.warn(notice, stacklevel=3)
        return marked(table, self.synthetic)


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
