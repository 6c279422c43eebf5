"""Run folders that earlier releases wrote must open, and give the answers that they gave then."""

from pathlib import Path

import pandas as pd
import pytest

import geoml
from geoml import predictors, records
from geoml.runs.layout import FORMAT

FORMATS = Path(__file__).parent / "formats"
SAVED = sorted(path.parent.relative_to(FORMATS).as_posix() for path in FORMATS.rglob("answers.csv"))
ANSWERS = ("predicted", "lower", "upper", "outside_domain")
# Only a checkpoint holds these, and a plugin's model needs its plugin.
NOT_IN_A_FIXTURE = {"alternative", "fit", "outcome", "search_record", "task_result", "plugin"}


def test_every_format_has_a_fixture():
    assert {int(name.partition("/")[0]) for name in SAVED} == set(range(1, FORMAT + 1))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", SAVED)
def test_a_saved_run_gives_the_answers_it_gave(name):
    run = geoml.load(FORMATS / name / "run")
    answers = pd.read_csv(FORMATS / name / "answers.csv")
    assert set(answers["model"]) == set(next(iter(run.targets.values())).table("leaderboard")["model"])
    compared = [column for column in answers if column.startswith(ANSWERS)]
    for label, then in answers.groupby("model"):
        now = run.predict(then.drop(columns=compared), model=label)
        for column in compared:
            expected = pytest.approx(then[column].tolist(), rel=1e-9, nan_ok=True)
            assert now[column].tolist() == expected, (label, column)


def test_the_current_fixture_holds_every_type_of_record():
    predictors.import_all()
    saved = "".join(
        file.read_text(encoding="utf-8") for file in (FORMATS / str(FORMAT)).rglob("models/*.json")
    )
    tags = {tag for tag, kind in records._TYPES.items() if kind.__module__.startswith("geoml.")}
    assert {"trees", "domain"} <= tags
    assert not {tag for tag in tags - NOT_IN_A_FIXTURE if f'"type": "{tag}"' not in saved}
