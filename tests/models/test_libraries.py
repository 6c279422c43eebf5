"""The slow imports that kinds declare."""

import sys

import pytest

from geoml.models import KINDS, kind_named
from geoml.study.fitting import workers


@pytest.mark.parametrize("name", KINDS)
def test_a_kinds_libraries_exist(name):
    for library in kind_named(name).libraries:
        if library == name:  # a booster, which is optional
            pytest.importorskip(library)
        assert __import__(library)


@pytest.mark.parametrize("forks", [True, False])
def test_they_are_imported_before_workers_start_only_if_those_are_forked(forks, monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    monkeypatch.setattr(workers, "can_fork", lambda: forks)
    monkeypatch.setattr("geoml.engine.pool.Pool", lambda *arguments: "colorsys" in sys.modules)
    assert workers.open_engine(None, 1.0, 2, 2, None, ["colorsys"]) is forks
