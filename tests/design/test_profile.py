"""`geoml chart --profile`: what is drawn, and where."""

import numpy as np
import pandas as pd
import pytest

from geoml.data.loading.new_rows import read_new
from geoml.design.profile import profile
from geoml.design.profile_figure import profile_figure
from geoml.errors import UserError
from geoml.report.style import drawing
from tests.studies import command, run_study

SITE = pd.DataFrame(
    {
        "Borehole": ["BH1", "BH2", "bh1 ", "BH1", "BH2", "BH2"],
        "Depth (m)": [9, 3, 2, 5, 7, np.nan],
        "stress": [90, 30, 25, 50, np.nan, 60],
        "su": [24, np.nan, 9, np.nan, 20, np.nan],
    }
)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    rng = np.random.default_rng(0)
    stress = rng.uniform(20, 200, 40).round(1)
    frame = pd.DataFrame({"stress": stress, "su": (0.3 * stress * rng.lognormal(0, 0.1, 40)).round(1)})
    models = {
        "line": {"kind": "curve", "params": {"formula": "linear"}},
        "Mesri": {"kind": "curve", "params": {"formula": "0.22 * stress"}},
    }
    return run_study(tmp_path_factory.mktemp("profile"), frame, models=models, ensemble={"method": "none"})


def panels_of(run, table, x="depth", by=None):
    rows = read_new(table, run.models.schema)
    numbers = profile(run, rows, x, by, model="line", level=0.9, probability=0.05, design_of="mean")
    with drawing():
        return profile_figure(numbers, synthetic=False).figure.axes


def is_drawn(axes, x, y):
    return any(
        len(line.get_xdata()) == len(x) and np.allclose(line.get_data(), [x, y], equal_nan=True)
        for line in axes.lines
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_each_borehole_has_its_own_samples_with_depth_downwards(run):
    first, second = panels_of(run, SITE)
    assert [first.get_title("left"), second.get_title("left")] == ["(a) BH1", "(b) BH2"]
    assert first.yaxis_inverted() and len(first.get_yticks()) > 2
    assert (first.get_xlim(), first.get_ylim()) == (second.get_xlim(), second.get_ylim())
    own = SITE.loc[[2, 3, 0]]
    answer = run.predict(own, model="line", design=0.05, design_of="mean")
    for values in (answer["predicted"], answer["design"], own["su"], 0.22 * own["stress"]):
        assert is_drawn(first, values, [2, 5, 9])
    assert is_drawn(second, [np.nan, 20], [3, 7]), "a result is drawn even where it has no prediction"


def test_an_elevation_runs_upwards_and_the_target_is_optional(run):
    table = pd.DataFrame({"Elevation (m)": [4, 1, -2], "stress": [30, 60, 90]})
    (axes,) = panels_of(run, table, x="elevation")
    assert not axes.yaxis_inverted()


def test_mistakes_are_named(run):
    with pytest.raises(UserError, match="not a column of the table"):
        panels_of(run, SITE, x="z")
    with pytest.raises(UserError, match="holds no numbers"):
        panels_of(run, SITE, x="Borehole")
    with pytest.raises(UserError, match="30 panels"):
        panels_of(run, pd.DataFrame({"depth": range(30), "stress": 50}), by="depth")


def test_the_command_writes_the_picture_and_every_row(run, tmp_path):
    SITE.to_csv(tmp_path / "site.csv", index=False, sep=";", decimal=",")
    done = command("chart", run, "--profile", "site.csv", "--x", "depth", "--model", "line", cwd=tmp_path)
    assert done.stdout.split() == ["profile_site.png", "profile_site.csv"]
    assert "for want of Depth (m): 1 row" in done.stderr
    table = pd.read_csv(tmp_path / "profile_site.csv")
    np.testing.assert_allclose(table["measured"], SITE["su"])
    np.testing.assert_allclose(table["published: Mesri"], 0.22 * SITE["stress"])
    refused = command(
        "chart", run, "--profile", "site.csv", "--x", "depth", "--output", "site.png", cwd=tmp_path
    )
    assert refused.returncode == 2 and "is the table that this command reads" in refused.stderr
