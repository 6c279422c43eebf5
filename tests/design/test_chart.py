from pathlib import Path

import numpy as np
import pandas as pd
import pytest


def drawn(outcome):
    assert outcome.status == 0, outcome.said
    picture, table = outcome.out.splitlines()
    return Path(picture).read_bytes(), pd.read_csv(table)


def test_curves_are_what_predict_gives_inside_the_domain(mixes, geoml_command):
    picture, numbers = drawn(
        geoml_command("chart", mixes, "--x", "cement", "--by", "age", "--fix", "soil=sand")
    )
    assert picture.startswith(b"\x89PNG")
    assert (set(numbers["age (d)"]), set(numbers["soil"])) == ({7, 28, 90}, {"sand"})
    np.testing.assert_allclose(numbers.eval("cement + lime + earth"), 100, atol=0.11)
    again = mixes.predict(numbers.iloc[:, :5], design=0.05)
    assert not again["outside_domain"].any()
    np.testing.assert_allclose(numbers[["predicted", "design"]], again[["predicted", "design"]])


def test_contours_leave_out_what_was_never_approached(grouts, geoml_command):
    picture, numbers = drawn(
        geoml_command("chart", grouts, "--x", "cement", "--y", "wc", "--output", "c.svg")
    )
    assert b"Synthetic data" in picture
    np.testing.assert_allclose(numbers["wc"], numbers["water"] / numbers["cement"])
    assert len(numbers) > 1000
    assert numbers.query("cement > 450 and wc > 0.6").empty


def test_a_category_can_be_the_axis(mixes, geoml_command):
    picture, numbers = drawn(
        geoml_command("chart", mixes, "--x", "soil", "--design", 0.95, "--output", "c.pdf")
    )
    assert picture.startswith(b"%PDF")
    assert numbers["soil"].tolist() == ["clay", "sand"]
    assert (numbers["design"] > numbers["predicted"]).all()


def test_a_chart_replaces_an_earlier_chart_but_no_other_table(mixes, geoml_command):
    Path("mine.csv").write_text("cement,ucs\n1,2\n")
    assert geoml_command("chart", mixes, "--x", "lime", "--output", "mine.svg").status == 2
    assert Path("mine.csv").read_text() == "cement,ucs\n1,2\n"
    first, second = (
        drawn(geoml_command("chart", mixes, "--x", "lime", "--output", "a.svg")) for _ in range(2)
    )
    assert first[0] == second[0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--x cemnt", "Did you mean cement?"),
        ("--x cement --by age --y lime", "not both"),
        ("--x cement --by cement", "Choose two inputs"),
        ("--x cement --y soil", "soil is a category"),
        ("--x cement --fix cement=5", "nothing to vary"),
        ("--x age --fix cement=13 --fix earth=95", "nothing to draw"),
        ("--x cement --y lime --fix earth=88", "no area"),
        ("--x cement --design 5", "between 0 and 1"),
        ("--x cement --output chart.bmp", ".png, .svg or .pdf"),
    ],
)
def test_a_mistake_exits_2_and_writes_nothing(mixes, geoml_command, words, cause):
    outcome = geoml_command("chart", mixes, *words.split())
    assert outcome.status == 2
    assert cause in outcome.said
    assert not list(Path().iterdir())
