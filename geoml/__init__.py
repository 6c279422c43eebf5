"""From a geotechnical lab table to a model, an equation and a report."""

from __future__ import annotations

from typing import TYPE_CHECKING

from geoml.version import __version__

if TYPE_CHECKING:
    from os import PathLike

    from geoml.design.methods import DesignMultiRun, DesignRun
    from geoml.spec.load import SpecSource

__all__ = ["__version__", "load", "run"]


def run(
    spec: SpecSource,
    *,
    out: str | PathLike[str] = "runs",
    jobs: int | None = None,
    report: bool = True,
    scheduler: str | PathLike[str] | None = None,
) -> DesignRun | DesignMultiRun:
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
        return load(start_any(prepare_any(spec), Path(out), options, Progress()))


def load(run_folder: str | PathLike[str]) -> DesignRun | DesignMultiRun:
    """Open a finished run, to `predict`, `solve` and `suggest` with."""
    from geoml.design.methods import with_design_methods
    from geoml.runs.targets import load_any

    return with_design_methods(load_any(run_folder))
