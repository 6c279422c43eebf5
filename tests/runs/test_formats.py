"""Run folders that earlier releases wrote must open, and give the answers that they gave then."""

from pathlib import Path

import pandas as pd
import pytest

import geoml
from geoml import predictors
from geoml.predictors.base import Predictor
from geoml.runs.layout import FORMAT

FORMATS = Path(__file__).parent / "formats"


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_saved_run_gives_the_answers_it_gave(number):
    run = geoml.load(FORMATS / str(number) / "run")
    answers = pd.read_csv(FORMATS / str(number) / "answers.csv")
    assert set(answers["model"]) == set(run.table("leaderboard")["model"])
    for label, then in answers.groupby("model"):
        now = run.predict(then[["cement", "water", "soil"]], model=label)
        for column in ("predicted", "lower", "upper", "outside_domain"):
            assert now[column].tolist() == pytest.approx(then[column].tolist(), rel=1e-9), (label, column)


def test_the_current_fixture_holds_every_predictor_type():
    predictors.import_all()
    saved = (FORMATS / str(FORMAT) / "run/models/models.json").read_text(encoding="utf-8")
    tags = {each.tag for each in Predictor.__subclasses__() if each.__module__.startswith("geoml.")}
    assert "trees" in tags
    assert not {tag for tag in tags if f'"type": "{tag}"' not in saved}
