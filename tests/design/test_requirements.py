"""Several requirements, conditions and the trade-off, against the laws of a synthetic laboratory."""

import numpy as np
import pandas as pd
import pytest
from concretes import SLUMP_SD, STRENGTH_SD, gwp, random_concretes, slump, strength
from scipy.stats import norm

from geoml.design.requirements import AT_LEAST, AT_MOST, Requirement, read_requirements

NEEDS = ["fc >= 50 at age=28", "fc >= 14 at age=1", "8 <= slump <= 13"]
REQUIRE = [f"--require={need}" for need in NEEDS]


def true_chance(mixes, late=50):
    workable = norm.cdf(13, slump(mixes), SLUMP_SD) - norm.cdf(8, slump(mixes), SLUMP_SD)
    return (
        norm.sf(late, strength(mixes, 28), STRENGTH_SD)
        * norm.sf(14, strength(mixes, 1), STRENGTH_SD)
        * workable
    )


@pytest.mark.parametrize(
    ("text", "requirement"),
    [
        ("fc>=45", Requirement("fc", {AT_LEAST: 45})),
        ("45 > fc at age=7", Requirement("fc", {AT_MOST: 45}, ("age=7",))),
        ("20 ≥ Slump (in) ≥ -1e-3", Requirement("Slump (in)", {AT_LEAST: -0.001, AT_MOST: 20})),
        ("`UCS at 28 d` >= 4 at t=1, soil=CL", Requirement("UCS at 28 d", {AT_LEAST: 4}, ("t=1", "soil=CL"))),
    ],
)
def test_a_requirement_is_read(text, requirement):
    assert read_requirements([text]) == [requirement]


def test_the_first_option_meets_all_requirements_near_the_least_carbon(concretes, geoml_command):
    options = geoml_command("solve", concretes, *REQUIRE, "--minimize", "gwp").table
    everything = random_concretes(200_000)
    least = gwp(everything)[true_chance(everything) >= 0.95].min()
    assert true_chance(options)[0] > 0.9  # 95 % is an average over tables
    assert gwp(options)[0] < 1.08 * least
    assert list(options["cost"]) == pytest.approx(list(gwp(options)), rel=0.01)
    assert (options["chance"] >= 0.95).all()
    assert (options["lower_slump"] >= 8).all()
    assert (options["upper_slump"] <= 13).all()
    early = concretes.predict(options[["cement", "slag", "water"]].assign(age=1), target="fc")
    assert list(options["predicted_fc at age=1"]) == pytest.approx(list(early["predicted"]))
    assert not early["outside_domain"].any()


def test_the_first_option_does_not_depend_on_how_many_are_asked_for(concretes):
    one, three = (concretes.solve(NEEDS, minimize="cement + 0.5*slag", options=count) for count in (1, 3))
    pd.testing.assert_frame_equal(one, three[:1])


def test_conditions_hold_in_every_option(concretes):
    where = ["0.36 <= water/(cement + slag) <= 0.4", "cement + slag + water = 620"]
    options = concretes.solve(at_least=30, target="fc", fix="age=28", where=where, minimize="cement")
    assert len(options) > 1
    assert options.eval("water/(cement + slag)").between(0.36, 0.4).all()
    assert (options.eval("cement + slag + water") == 620).all()


def test_an_age_that_is_left_to_the_search_is_pointed_out(concretes):
    with pytest.warns(UserWarning, match="No age is given for fc"):
        concretes.solve(["fc >= 40", "fc >= 12 at age=1"], minimize="cement", options=1)


def test_the_requirement_that_binds_is_named(concretes, geoml_command):
    needs = ["--require=fc >= 50 at age=28", "--require=fc >= 40 at age=1"]
    outcome = geoml_command("solve", concretes, *needs, "--minimize", "cement")
    assert outcome.status == 3
    assert "fc >= 40 at age=1 binds. Without it the others are met at a cost of 2" in outcome.said
    assert "the best bound within reach is fc >= 2" in outcome.said
    assert "age=28 binds" not in outcome.said


def test_the_trade_off_holds_the_other_requirements(concretes, geoml_command, tmp_path):
    options = geoml_command("solve", concretes, *REQUIRE, "--minimize=gwp", "--trade-off=front.svg").table
    front = pd.read_csv(tmp_path / "front.csv")
    assert len(front) >= 5
    assert front["level"].is_monotonic_increasing
    assert front["cost"].is_monotonic_increasing
    assert true_chance(front, front["level"]).mean() > 0.93
    assert front.set_index("level")["cost"][50] == pytest.approx(options["cost"][0])
    assert np.ptp(front["level"]) > 15
    assert front["synthetic"].all()
    assert (tmp_path / "front.svg").stat().st_size


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "Say what to reach"),
        (["--at-least=40"], "Name one with --target"),
        (["--require=fc"], "is not a requirement"),
        (["--require=flow >= 4"], "not a target"),
        (["--require=20 <= slump <= 12"], "contradict each other"),
        (["--require=12 <= slump >= 20"], "two limits on one side"),
        (["--require=fc >= 4 at age=90"], "outside the data"),
        (["--require=fc >= 4 at age=1..7"], "must give one value"),
        (["--require=slump >= 4 at age=1"], "slump has no input age"),
        (["--require=fc >= 4", "--where=water/cement"], "is no condition"),
        (["--require=fc >= 4", "--where=water > 2*cement"], "keeps water > 2"),
        (["--require=fc >= 4", "--trade-off=a.png"], "give --minimize"),
        (["--require=fc >= 4", "--minimize=gwp", "--trade-off=a.png", "--output=a.csv"], "another --output"),
    ],
)
def test_a_mistake_exits_2_and_says_why(concretes, geoml_command, words, cause):
    outcome = geoml_command("solve", concretes, *words)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.said
