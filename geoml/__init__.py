"""From a geotechnical lab table to a model, an equation and a report."""

from __future__ import annotations

from typing import TYPE_CHECKING

from geoml.version import __version__

if TYPE_CHECKING:
    from os import PathLike

    from geoml.runs.folder import Run
    from geoml.runs.targets import MultiRun
    from geoml.spec.load import SpecSource

__all__ = ["__version__", "load", "run"]


def run(
    spec: SpecSource,
    *,
    out: str | PathLike[str] = "runs",
    jobs: int | None = None,
    report: bool = True,
    scheduler: str | PathLike[str] | None = None,
) -> Run | MultiRun:
    """Run a study, given as a YAML file's path or as a mapping, into a new folder under `out`.

    `scheduler` is the address of a Dask scheduler, or its file.
    A mistake in the spec or the table raises ValueError. Failed `checks` do not: see `info["checks"]`.
    """
    from pathlib import Path

    from geoml.engine.threads import one_thread
    from geoml.study.fitting.progress import Progress
    from geoml.study.lifecycle.execute import Options
    from geoml.study.lifecycle.targets import start_any
    from geoml.study.targets import prepare_any

    address = None if scheduler is None else str(scheduler)
    options = Options(jobs, report, address)
    with one_thread():
        return start_any(prepare_any(spec), Path(out), options, Progress())


def load(run_folder: str | PathLike[str]) -> Run | MultiRun:
    """Open a finished run, to `predict` with."""
    from geoml.runs.targets import load_any

    return load_any(run_folder)
