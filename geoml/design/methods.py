"""The runs that `geoml.run` and `geoml.load` return, which can also solve and suggest."""

import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from geoml.runs.folder import Folder, Run
from geoml.runs.synthetic import marked
from geoml.runs.targets import MultiRun

Texts = str | Sequence[str]


class DesignMethods(Folder):
    """The arguments are the options of the two commands. One that may be repeated takes a text or a list."""

    synthetic: bool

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

    def _delivered(self, table: pd.DataFrame, notices: list[str]) -> pd.DataFrame:
        for notice in notices:
            warnings.warn(notice, stacklevel=3)
        return marked(table, self.synthetic)


class DesignRun(DesignMethods, Run):
    pass


class DesignMultiRun(DesignMethods, MultiRun):
    run_type = DesignRun


def with_design_methods(run: Run | MultiRun) -> DesignRun | DesignMultiRun:
    return DesignRun(run) if isinstance(run, Run) else DesignMultiRun(run)


def _listed(texts: Texts) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts
