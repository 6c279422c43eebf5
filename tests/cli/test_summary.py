import pandas as pd
import pytest
from studies import lab_table, run_study

from geoml.cli.results_view import show_results
from geoml.cli.terminal import console
from geoml.shell import quoted

SCREEN = 24


@pytest.fixture
def shown(capsys, monkeypatch):
    monkeypatch.setattr(console, "_width", 80)
    monkeypatch.setattr(console, "quiet", False)

    def shown(run, verbose=False):
        show_results(run, verbose)
        return capsys.readouterr().err.splitlines()

    return shown


def test_the_leaderboard_and_the_answer_share_the_last_screen(tmp_path, shown):
    models = {"knn": {"grid": {"k": list(range(1, 13))}}, "ridge": {}}
    run = run_study(tmp_path, models=models, ensemble="weighted")
    lines = shown(run)
    last = "\n".join(lines[-SCREEN:])
    for part in ("Leaderboard", f"Selected   {run.headline.model}", "Error      test RMSE", "Baseline"):
        assert part in last
    assert lines[-2:] == [
        f"Report     none yet: geoml report {quoted(run.path)}",
        f"Next       geoml predict {quoted(run.path)} NEW_TABLE",
    ]
    assert "  9 more candidates in tables/candidates.csv" in lines
    assert len(shown(run, verbose=True)) == len(lines) + 9 - 1


def test_long_notices_stand_in_full_first_and_cut_short_last(tmp_path, shown):
    spare = {f"a column with a long name and one value {number}": 1 for number in range(8)}
    frame = lab_table().assign(slump=lambda rows: rows["ucs"].to_numpy()[::-1], **spare)
    frame.loc[:2, "slump"] = None
    dataset = {"target": ["ucs", "slump"]}
    run = run_study(tmp_path, frame, dataset, models="ridge")
    lines = shown(run)
    last = "\n".join(lines[-SCREEN:])
    assert "Notes, cut short" in last and "Result for ucs" in last and "Result for slump" in last
    for notice in run.metadata.notices:
        assert notice in " ".join(" ".join(lines).split())
        assert notice[:70] in last


def test_a_constant_shows_its_value_and_leads_to_a_design_value(tmp_path, shown):
    run = run_study(tmp_path, pd.DataFrame({"ucs": [31, 34, 32.5, 30, 33]}), models="auto", split=None)
    lines = shown(run)
    assert any(line.startswith("Selected") and "ucs = 32.1" in line for line in lines)
    assert lines[-1].endswith("--design 0.05")
