"""The example tables are what data/README.md says."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

DATA = Path(__file__).parents[2] / "data"


def test_the_generator_writes_the_committed_tables(tmp_path):
    subprocess.run([sys.executable, DATA / "make_synthetic.py", tmp_path], check=True)
    written = {path.name: path.read_text(encoding="utf-8") for path in tmp_path.iterdir()}
    assert written == {path.name: path.read_text(encoding="utf-8") for path in DATA.glob("*synthetic.csv")}


def test_grout_matches_the_published_ranges_and_correlations():
    table = pd.read_csv(DATA / "grout_synthetic.csv")
    assert len(table) == 73
    assert table.min().tolist() == [1, 22, 0, 0, 0, 22.58]
    assert table.max().tolist() == [28, 42, 100, 100, 30, 90.32]
    assert table.corr().UCS[["CT", "GS"]].tolist() == pytest.approx([0.71, -0.0089], abs=1e-3)


def test_gsi_matches_the_published_moments():
    table = pd.read_csv(DATA / "gsi_synthetic.csv")
    assert len(table) == 150
    moments = table.agg(["min", "max", "mean", "std"])
    assert moments.RMR.tolist() == pytest.approx([19, 68, 42.23, 12.66], abs=0.03)
    assert moments.GSI.tolist() == pytest.approx([22, 73, 46.89, 13.29], abs=0.03)
    assert table.RMR.corr(table.GSI) ** 2 == pytest.approx(0.954, abs=1e-3)


def test_soil_is_consistent_and_correlated_like_the_public_table():
    table = pd.read_csv(DATA / "soil_synthetic.csv")
    assert len(table) == 187 and table.min().min() >= 0
    assert (table.soil_pct + table.cement_pct + table.lime_pct == 100).all()
    assert (table.LL - table.PL).tolist() == pytest.approx(table.PI.tolist())
    assert table.corr().UCS_kPa.tolist() == pytest.approx(
        [-0.14, 0.33, -0.19, -0.5, -0.35, -0.39, 1], abs=0.03
    )
