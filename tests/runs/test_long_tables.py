"""A long table is predicted in pieces, side by side."""

import pandas as pd
from studies import lab_table, run_study

from geoml.runs import model


def test_the_pieces_give_the_answer_of_the_whole_in_its_order(tmp_path, monkeypatch):
    run = run_study(tmp_path, models={"gp": {}, "knn": {}}, split={"test": 0, "folds": 3})
    rows = lab_table(300)
    rows[rows.select_dtypes(float).columns] *= 1.1
    whole = run.predict(rows)
    assert 0 < whole["outside_domain"].sum() < len(rows)
    monkeypatch.setattr(model, "_ROWS_A_PIECE", 64)
    pd.testing.assert_frame_equal(run.predict(rows), whole, rtol=1e-9)
