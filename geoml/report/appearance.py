"""What the user has asked of the figures that are being drawn."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from geoml.runs.folder import Run
from geoml.spec.report import ReportSettings
from geoml.typography import Symbols


class Appearance(NamedTuple):
    settings: ReportSettings
    symbols: Symbols

    @classmethod
    def of(cls, run: Run, settings: ReportSettings | None = None) -> "Appearance":
        """`settings` take the place of the run's own."""
        return cls(settings or run.spec.report, run.study_models.schema.symbols)


_DEFAULT = Appearance(ReportSettings(), Symbols())
_CURRENT = ContextVar("appearance", default=_DEFAULT)


def appearance() -> Appearance:
    return _CURRENT.get()


@contextmanager
def appearing(asked: Appearance) -> Iterator[None]:
    token = _CURRENT.set(asked)
    try:
        yield
    finally:
        _CURRENT.reset(token)
