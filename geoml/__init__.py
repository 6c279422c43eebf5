"""From a geotechnical lab table to a model, an equation and a report."""

from __future__ import annotations

from typing import TYPE_CHECKING

from geoml.version import __version__

if TYPE_CHECKING:
    from os import PathLike

    from geoml.runs.folder import Run
    from geoml.spec.load import SpecSource

__all__ = ["__version__", "load", "run"]


def run(
    spec: SpecSource,
    *,
    out: str | PathLike[str] = "runs",
    jobs: int | None = None,
    report: bool = True,
    scheduler: str | PathLike[str] | None = None,
) -> Run:
    """Run a study, given as a YAML file's path or as a mapping, into a new folder under `out`.

    `scheduler` is the address of a Dask scheduler, or its file.
    A mistake in the spec or the table raises ValueError. Failed `checks` do not: see `info["checks"]`.
    """
    from pathlib import Path

    from geoml.engine.threads import one_thread
    from geoml.study.fitting.progress import Progress
    from geoml.study.lifecycle.execute import Options, start
    from geoml.study.prepare import prepare

    address = None if scheduler is None else str(scheduler)
    options = Options(jobs, report, address)
    with one_thread():
        return start(prepare(spec), Path(out), options, Progress())


def load(run_folder: str | PathLike[str]) -> Run:
    """Open a finished run, to `predict` with."""
    from geoml.runs import folder

    return folder.load(run_folder)
