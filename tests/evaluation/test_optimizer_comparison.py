import numpy as np
import pytest

from geoml.evaluation.optimizer_comparison import compare
from geoml.evaluation.rank_tests import friedman, holm, wilcoxon
from geoml.optimizers.record import SearchRecord

NOISE = np.random.default_rng(0).uniform(size=(3, 12))


def record(label, values, problem="linear", optimum=1.0):
    values = np.asarray(values, dtype=float)
    history = np.column_stack([values + 5, values + np.arange(len(values)) % 2, values])
    spent = np.full(len(values), 300)
    return label, SearchRecord(
        problem, label.lower(), values, spent, optimum, np.array([10, 100, 300]), history
    )


def verdicts(*records):
    return {(row["test"], row["models"]): row for row in compare(records)["optimizer_tests"]}


def test_friedman_by_hand():
    # 12 / (n k (k + 1)) * sum of squared rank sums - 3 n (k + 1), with two degrees of freedom.
    assert friedman(np.array([[1.0] * 4, [2] * 4, [3] * 4])) == pytest.approx((8, np.exp(-4)))
    # Nine wins, one loss and a tie.
    assert friedman(np.array([[0.0] * 11, [1] * 9 + [-1, 0]]))[0] == pytest.approx((9 - 1) ** 2 / 10)


def test_wilcoxon_by_hand():
    # Of the 64 ways to sign six ranks, two give a sum of 1 or less on each side.
    assert wilcoxon(np.array([-1.0, 0, 2, 3, 4, 5, 6])) == pytest.approx((1, 4 / 64))


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])


def test_summary():
    (row,) = compare([record("PSO", [1, 1.0005, 1, 3])])["optimizer_summary"]
    assert (row["best"], row["median"], row["worst"]) == pytest.approx((1, 1.00025, 3))
    assert row["spread"] == pytest.approx(1, abs=1e-3)
    assert (row["share_reached"], row["evaluations_needed"]) == (0.75, 100)


@pytest.mark.parametrize(("optimum", "fine", "coarse"), [(1.0, 1e-15, 1e-5), (1e-16, 1e-16, 1e-13)])
def test_converged_optimizers_are_not_ranked_on_their_last_digits(optimum, fine, coarse):
    rows = verdicts(
        record("PSO", optimum + fine * NOISE[0], optimum=optimum),
        record("GWO", optimum + coarse * (1 + NOISE[1]), optimum=optimum + fine),
    )
    assert len(rows) == 2
    assert all(row["p_value"] == 1 and "PSO and GWO do not differ" in row["verdict"] for row in rows.values())


def test_a_real_difference_is_named_and_chance_is_not():
    failed_once = np.r_[np.inf, 2 + NOISE[2, 1:]]
    rows = verdicts(record("SA", 2 + NOISE[0]), record("PSO", np.ones(20)), record("GWO", failed_once))
    assert rows["Friedman", "SA vs PSO vs GWO"]["differ"]
    assert rows["Wilcoxon", "SA vs PSO"]["verdict"].startswith("PSO ends lower than SA")
    assert rows["Wilcoxon", "PSO vs GWO"]["verdict"].startswith("PSO ends lower than GWO")
    assert rows["Wilcoxon", "SA vs PSO"]["p_holm"] == pytest.approx(3 * 2 / 2**12)
    assert "do not differ by more than chance" in rows["Wilcoxon", "SA vs GWO"]["verdict"]


def test_few_repeats_are_not_taken_for_a_tie():
    rows = verdicts(record("PSO", np.ones(4)), record("SA", 2 + NOISE[0, :4]))
    assert "4 repeats are too few" in rows["Wilcoxon", "PSO vs SA"]["verdict"]


def test_only_the_same_problem_with_repeats_is_compared():
    assert compare([record("PSO", [1]), record("SA", [2])]) == {
        "optimizer_summary": [],
        "optimizer_tests": [],
    }
    assert not verdicts(record("PSO", [1, 1]), record("SA", [1, 1], problem="power"))
    assert not verdicts(record("PSO", [1, 1]), record("SA", [2, 2], optimum=2))
