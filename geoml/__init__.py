"""From a geotechnical lab table to a model, an equation and a report."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from geoml.version import __version__

if TYPE_CHECKING:
    from os import PathLike

    import pandas as pd

    from geoml.api.plugins import Plugins
    from geoml.api.regressor import Regressor
    from geoml.api.runs import FinishedMultiRun, FinishedRun
    from geoml.spec.load import SpecSource

__all__ = ["Regressor", "__version__", "load", "run"]


def run(
    spec: SpecSource,
    *,
    data: pd.DataFrame | None = None,
    plugins: Plugins = None,
    out: str | PathLike[str] = "runs",
    jobs: int | None = None,
    report: bool = True,
    scheduler: str | PathLike[str] | None = None,
) -> FinishedRun | FinishedMultiRun:
    """Run a study, given as a YAML file's path or as a mapping, into a new folder under `out`.

    `data` takes the place of `dataset.path`. `plugins` are files, or regressors and optimizers by name.
    `scheduler` is the address of a Dask scheduler, or its file.
    A mistake in the spec or the table raises ValueError. Failed `checks` do not: see `info["checks"]`.
    """
    from pathlib import Path

    from geoml.api.plugins import use_plugins
    from geoml.engine.threads import one_thread
    from geoml.study.fitting.progress import Progress
    from geoml.study.lifecycle.execute import Options
    from geoml.study.lifecycle.targets import start_any
    from geoml.study.targets import prepare_any

    use_plugins(plugins)
    address = None if scheduler is None else str(scheduler)
    options = Options(jobs, report, address)
    with one_thread():
        return load(start_any(prepare_any(spec, data=data), Path(out), options, Progress()))


def load(run_folder: str | PathLike[str], *, plugins: Plugins = None) -> FinishedRun | FinishedMultiRun:
    """Open a finished run, to `predict`, `evaluate`, `update`, `solve` and `suggest` with."""
    from geoml.api.plugins import use_plugins
    from geoml.api.runs import load_run

    use_plugins(plugins)
    return load_run(run_folder)


def __getattr__(name: str) -> Any:
    """`Regressor` imports scikit-learn, which nothing else here should wait for."""
    if name != "Regressor":
        raise AttributeError(f"module 'geoml' has no attribute {name!r}")
    from geoml.api.regressor import Regressor

    return Regressor
