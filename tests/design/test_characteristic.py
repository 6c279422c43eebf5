"""Design values of one result and of the mean, against the textbook's formulas and known laws."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import geoml
from geoml.errors import UserError
from geoml.evaluation.mean_error import Agreement, lasting_share
from tests.studies import command, run_study

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LINE = {"line": {"kind": "curve", "params": {"formula": "linear"}}}


def design(run, rows=None, of="mean", probability=0.05):
    return run.predict(rows, design=probability, design_of=of)["design"].to_numpy()


def run_auto(folder, frame, **dataset):
    return run_study(folder, frame, dataset, models="auto", split=None)


@pytest.mark.parametrize(("count", "tabled"), [(3, 3.37), (5, 2.34), (10, 1.92), (30, 1.73)])
def test_a_constant_has_the_factors_of_the_codes(tmp_path, count, tabled):
    phi = np.random.default_rng(count).normal(32, 2, count).round(1)
    run = run_auto(tmp_path, pd.DataFrame({"phi": phi}))
    t = stats.t.ppf(0.95, count - 1)
    single, mean = ((phi.mean() - design(run, of=of)[0]) / phi.std(ddof=1) for of in ("single", "mean"))
    assert single == pytest.approx(t * np.sqrt(1 + 1 / count))
    assert single == pytest.approx(tabled, abs=0.006)
    assert mean == pytest.approx(t * np.sqrt(1 / count))
    assert design(run, probability=0.95)[0] == pytest.approx(phi.mean() + t * stats.sem(phi))


def test_a_constant_on_the_log_scale_bounds_the_geometric_mean(tmp_path):
    k = np.array([2e-9, 8e-9, 3e-8, 5e-9, 1.1e-9])
    run = run_auto(tmp_path, pd.DataFrame({"k": k}), scale="log")
    low, _ = stats.t.interval(0.9, 4, np.log(k).mean(), stats.sem(np.log(k)))
    with pytest.warns(UserWarning, match="geometric mean"):
        assert design(run)[0] == pytest.approx(np.exp(low), rel=1e-6, abs=0)


def test_a_constant_by_commands_needs_no_table(tmp_path):
    (tmp_path / "phi.csv").write_text("phi\n31\n34\n32.5\n")
    (tmp_path / "phi.yaml").write_text("dataset: {path: phi.csv, target: phi}")
    folder = command("run", "phi.yaml", "--jobs", 1, cwd=tmp_path).stdout.strip()
    assert not [text for text in geoml.load(tmp_path / folder).info["notices"] if text.startswith("Report")]
    answer = command("predict", folder, "--design", 0.05, "--design-of", "mean", cwd=tmp_path)
    table = pd.read_csv(io.StringIO(answer.stdout))
    assert table["design"].tolist() == pytest.approx([32.5 - stats.t.ppf(0.95, 2) * 1.5 / np.sqrt(3)])


def test_a_result_that_equals_the_mean_of_the_others_stays(tmp_path):
    phi = [28.13, 35.71, 30.29, 33.87, 32.0]
    assert len(run_auto(tmp_path, pd.DataFrame({"phi": phi})).data()) == len(phi)


@pytest.mark.parametrize(("count", "kinds"), [(6, ("single", "mean")), (40, ("mean",))])
def test_a_line_has_the_textbook_bands(tmp_path, count, kinds):
    depth = np.linspace(2, 12, count).round(2)
    su = (10 + 2 * depth + np.random.default_rng(1).normal(0, 2, count)).round(1)
    run = run_study(tmp_path, pd.DataFrame({"depth": depth, "su": su}), models=LINE, split=None)
    fit = stats.linregress(depth, su)
    s = np.sqrt(np.sum((su - fit.intercept - fit.slope * depth) ** 2) / (count - 2))
    at = np.array([2.0, 7.0, 11.5])
    leverage = 1 / count + (at - depth.mean()) ** 2 / np.sum((depth - depth.mean()) ** 2)
    for of in kinds:
        margin = stats.t.ppf(0.95, count - 2) * s * np.sqrt(leverage + (of == "single"))
        expected = fit.intercept + fit.slope * at - margin
        assert design(run, pd.DataFrame({"depth": at}), of) == pytest.approx(expected)


@pytest.mark.parametrize(
    "models", [LINE, {"extra_trees": {"params": {"ntree": 20}}}], ids=["misses the law", "follows the noise"]
)
def test_the_mean_allows_for_the_error_of_the_model(tmp_path, models):
    rng = np.random.default_rng(2)
    depth = rng.uniform(0, 20, 300).round(3)
    frame = pd.DataFrame({"depth": depth, "su": 40 + 4 * np.sin(depth / 2) + rng.normal(0, 3, 300)})
    run = run_study(tmp_path, frame, {"group": []}, models=models, split=None)
    at = pd.DataFrame({"depth": np.linspace(0.5, 19.5, 400)})
    assert np.mean(design(run, at) > 40 + 4 * np.sin(at["depth"] / 2)) < 0.1
    assert (design(run, at) >= design(run, at, "single")).all()


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """A run on sites whose offsets have an SD of about 3 and whose results scatter by 4, and that SD."""
    rng = np.random.default_rng(3)
    offsets = rng.normal(0, 3, 80)
    site = np.repeat(np.arange(80), 8)
    depth = rng.uniform(1, 20, len(site)).round(2)
    su = 50 + depth + offsets[site] + rng.normal(0, 4, len(site))
    frame = pd.DataFrame({"site": [f"S{code}" for code in site], "depth": depth, "su": su})
    folder = tmp_path_factory.mktemp("sites")
    return run_study(folder, frame, {"site": "site"}, models=LINE, split=None), offsets.std()


def test_the_scatter_within_a_new_site_averages_out_and_its_offset_does_not(sites):
    run, between = sites
    at = pd.DataFrame({"depth": [10.0]})
    margin = run.predict(at)["predicted"][0] - design(run, at)[0]
    assert margin == pytest.approx(stats.norm.ppf(0.95) * between, rel=0.25)


def test_more_tests_of_a_site_narrow_the_bound_of_its_mean(sites, tmp_path):
    """With n tests the textbook's SD of the site's offset is (1 / between² + n / within²)^-1/2."""
    run, between = sites
    at = pd.DataFrame({"site": ["Mine"], "depth": [10.0]})
    for count in (5, 40):
        depth = np.linspace(2, 18, count)
        scatter = 4 * np.random.default_rng(0).permutation(stats.norm.ppf((np.arange(count) + 0.5) / count))
        updated = run.update(
            pd.DataFrame({"site": "Mine", "depth": depth, "su": 47 + depth + scatter}), out=tmp_path
        )
        predicted = updated.predict(at)["predicted"][0]
        textbook = stats.norm.ppf(0.95) * (between**-2 + count / 16) ** -0.5
        print(
            count, textbook, predicted - design(updated, at)[0], predicted - design(updated, at, "single")[0]
        )
        assert 0.9 * textbook < predicted - design(updated, at)[0] < 1.8 * textbook
        assert predicted - design(updated, at, "single")[0] > stats.norm.ppf(0.95) * 3.5


def test_mistakes_are_named(tmp_path):
    run = run_study(tmp_path, models={"ridge": {}})
    with pytest.raises(UserError, match="needs a table"):
        run.predict()
    with pytest.raises(UserError, match="single or mean"):
        design(run, run.data(), "median")
    with pytest.raises(UserError, match="needs its probability"):
        run.predict(run.data(), design_of="mean")


def test_the_share_that_lasts_is_seldom_underrated_on_few_groups():
    rng = np.random.default_rng(4)
    groups = np.repeat(np.arange(12), 6)
    shares = []
    for _ in range(200):
        errors = rng.normal(0, 1, 12)[groups] + rng.normal(0, 1, len(groups))
        shares.append(lasting_share(Agreement.of(rng.uniform(size=(len(groups), 1)), errors, groups), 0.0))
    assert np.mean(np.array(shares) < 0.5) < 0.3  # without its standard error, more than half are
