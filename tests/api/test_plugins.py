import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.optimize import differential_evolution
from sklearn.ensemble import RandomForestRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from studies import command, lab_table, table_bytes, write_study

import geoml
from geoml.engine.threads import one_thread
from geoml.errors import UserError
from geoml.optimizers.search import minimize
from geoml.optimizers.settings import OptimizerSettings
from geoml.plugins import registry
from geoml.report.build import draw_report
from geoml.report.files import ReportFiles
from geoml.study.fitting import workers
from geoml.study.fitting.progress import Progress
from geoml.study.lifecycle.execute import Options, resume

MANUAL = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")
PLUGIN = re.search(r"```python\n(.*?)```", MANUAL, re.S)[1]
SPEC = yaml.safe_load(re.search(r"```yaml\n(.*?)```", MANUAL, re.S)[1])


@pytest.fixture(autouse=True)
def no_plugins(monkeypatch):
    monkeypatch.setattr(registry, "_given", {})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    (folder / "mine.py").write_text(PLUGIN, encoding="utf-8")
    write_study(folder, split={"folds": 3}, **SPEC)
    return folder


@pytest.fixture(scope="module")
def unbroken(folder):
    options = ("--plugin", "mine.py", "--jobs", 2, "--no-report")
    done = command("run", "study.yaml", *options, cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / done.stdout.strip()


def run_with(plugins, folder, frame=None, dataset=(), jobs=1, **spec):
    study = write_study(folder, frame, dataset, **spec)
    return geoml.run(study, plugins=plugins, out=folder / "runs", jobs=jobs, report=False)


def test_the_manuals_plugin_is_tuned_and_blended_on_two_workers(unbroken):
    run = geoml.load(unbroken)
    assert len(PLUGIN.splitlines()) <= 15
    assert run.info["kinds"]["nu_svr"]["title"] == "StandardScaler then NuSVR (from a plugin)"
    assert run.info["timings"]["jobs"] == 2
    assert set(run.table("weights")["model"]) == {"nu_svr", "ridge"}
    assert run.table("candidates").query("model == 'nu_svr'")["params"].nunique() > 12
    assert run.table("leaderboard").set_index("model")["test_r2"]["nu_svr"] > 0.8


def test_it_resumes_on_two_spawned_workers_to_the_same_tables(folder, unbroken, tmp_path, monkeypatch):
    perform = workers.perform
    calls = iter(range(30))

    def interrupted(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return perform(*arguments)

    monkeypatch.setattr(workers, "perform", interrupted)
    monkeypatch.setattr("geoml.engine.pool.can_fork", lambda: False)
    with pytest.raises(KeyboardInterrupt):
        geoml.run(folder / "study.yaml", plugins=folder / "mine.py", out=tmp_path, jobs=1, report=False)
    [stopped] = tmp_path.iterdir()
    with pytest.MonkeyPatch.context() as patch, pytest.raises(UserError, match="--plugin FILE"):
        patch.setattr(registry, "_given", {})
        resume(stopped, Options(jobs=2), Progress())
    with one_thread():
        run = resume(stopped, Options(jobs=2), Progress())
    restored = pd.read_csv(stopped / "timings.csv")["restored"]
    assert 0 < restored.sum() < len(restored)
    assert table_bytes(run) == table_bytes(geoml.load(unbroken))


@pytest.mark.skipif(sys.platform == "win32", reason="a Dask cluster never starts under Wine")
def test_dask_workers_need_no_file(folder, unbroken, tmp_path):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster:
        options = {"scheduler": cluster.scheduler_address, "report": False}
        run = geoml.run(folder / "study.yaml", plugins=folder / "mine.py", out=tmp_path, **options)
    assert table_bytes(run) == table_bytes(geoml.load(unbroken))


def test_a_report_without_the_plugin_spares_the_full_one(tmp_path, monkeypatch):
    run = run_with({"mine": Ridge()}, tmp_path, models=["mine"], split={"test": 0.2, "folds": 3})
    assert not draw_report(run)
    full = {file: file.read_bytes() for file in run.path.glob("report.*")}
    monkeypatch.setattr(registry, "_given", {})
    files = ReportFiles(run.path)
    assert draw_report(geoml.load(run.path), files=files)
    assert len(full) == 3 and all(file.read_bytes() == content for file, content in full.items())
    assert "report.html" in files.notices()[0]


def test_a_folder_alone_runs_no_file_and_its_other_models_work(unbroken, tmp_path, monkeypatch):
    copy = shutil.copytree(unbroken, tmp_path / "mailed")
    for name in ("mine.py", "nu_svr.py"):
        (copy / name).write_text("raise SystemExit", encoding="utf-8")
    monkeypatch.chdir(copy)
    run = geoml.load(copy)
    with pytest.raises(UserError, match=r"nu_svr comes from a plugin.*--plugin FILE"):
        run.predict(lab_table(), model="nu_svr")
    assert run.predict(lab_table(), model="ridge")["predicted"].notna().all()
    assert all("--plugin" in text for text in draw_report(run))
    assert "nu_svr" in (copy / "report.html").read_text(encoding="utf-8")


def test_a_model_is_fitted_again_and_checked(folder, unbroken, tmp_path):
    run = geoml.load(unbroken, plugins=folder / "mine.py")
    stored = run.table("predictions").query("model == 'nu_svr' and part == 'test'")
    again = run.predict(run.data().iloc[stored["row"]], model="nu_svr")
    np.testing.assert_allclose(again["predicted"], stored["predicted"])
    unscaled = """
class StandardScaler(StandardScaler):
    def transform(self, X):
        return X
PLUGINS = {"nu_svr": make_pipeline(StandardScaler(), NuSVR())}
"""
    (tmp_path / "changed.py").write_text(PLUGIN + unscaled, encoding="utf-8")
    with pytest.raises(UserError, match="gives other predictions"):
        geoml.load(unbroken, plugins=tmp_path / "changed.py").predict(lab_table(), model="nu_svr")


def test_a_regressor_predicts_as_it_does_in_a_script(tmp_path):
    frame = lab_table().drop(columns="soil")
    models = {"mine": {"params": {"alpha": 30.5, "fit_intercept": False}}}
    run = run_with({"mine": Ridge()}, tmp_path, frame, models=models, split={"test": 0})
    X = frame[["cement", "water"]]
    expected = Ridge(30.5, fit_intercept=False).fit(X, frame["ucs"]).predict(X)
    np.testing.assert_allclose(run.predict(frame)["predicted"], expected)


def test_what_a_regressor_prints_stays_out_of_the_answer(tmp_path, capsys):
    class Talkative(LinearRegression):
        def fit(self, X, y):
            print("fitting")
            return super().fit(X, y)

    run_with({"mine": Talkative()}, tmp_path, models=["mine"]).predict(lab_table())
    assert not capsys.readouterr().out


def test_counts_are_tuned_as_whole_numbers_and_forests_are_seeded(tmp_path):
    plugins = {"forest": RandomForestRegressor(2), "kernel": KernelRidge()}
    models = {"forest": {"tune": {"max_depth": [2, 6]}}, "kernel": {"tune": {"alpha": [0.1, 0.9]}}}
    models = {name: entry | {"optimizer": {"evaluations": 4}} for name, entry in models.items()}
    run = run_with(plugins, tmp_path, models=models, split={"folds": 2})
    assert {"forest", "kernel"} <= set(run.table("leaderboard")["model"])


def test_a_model_that_cannot_be_repeated_fails(tmp_path):
    class Unseeded(LinearRegression):
        def fit(self, X, y):
            return super().fit(X, y + np.random.default_rng().normal(size=len(y)))

    with pytest.raises(UserError, match="two fits to the same rows differ"):
        run_with({"mine": Unseeded()}, tmp_path, models=["mine"])


@pytest.mark.filterwarnings("ignore:Every row is taken")
def test_the_other_models_of_an_updated_run_need_no_plugin(tmp_path):
    run = run_with({"mine": KNeighborsRegressor()}, tmp_path, models=["mine", "ridge"])
    updated = run.update(lab_table(5, seed=1))
    registry._given.clear()
    mailed = geoml.load(updated.path)
    assert mailed.evaluate(lab_table(seed=2), model="ridge")["r2"][0] > 0.9
    with pytest.raises(UserError, match="--plugin"):
        mailed.evaluate(lab_table(seed=2), model="mine")


@pytest.mark.parametrize(
    ("params", "message"),
    [({"nusvr__c": 1}, "Did you mean"), ({"memory": "cache"}, "not taken here"), ({"nusvr__C": -1}, "'C'")],
)
def test_a_wrong_parameter_is_named(params, message, folder, tmp_path):
    with pytest.raises(UserError, match=message):
        run_with(folder / "mine.py", tmp_path, models={"nu_svr": {"params": params}})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1\n1 / 0", r"ZeroDivisionError.*line 2"),
        ("x = 1", "adds nothing"),
        ("PLUGINS = {'mine': dict}", "Give an instance"),
        ("PLUGINS = {'mine': 3}", "neither"),
        ("PLUGINS = {'pso': print}", "geoml has that name"),
    ],
)
def test_a_faulty_plugin_is_explained(text, message, tmp_path):
    (tmp_path / "bad.py").write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match=message):
        run_with(tmp_path / "bad.py", tmp_path)


def test_an_installed_package_needs_no_option(tmp_path, monkeypatch):
    (tmp_path / "their_models.py").write_text("from sklearn.linear_model import Lasso\nlasso = Lasso()")
    metadata = tmp_path / "their_models-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: their-models\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[geoml.plugins]\nlasso = their_models:lasso\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_installed", registry._installed.__wrapped__)
    assert run_with(None, tmp_path, models=["lasso"]).headline.r2 > 0.9


def search_with(function, **settings):
    registry.register({"mine": function})
    centres = np.array([0.2, 0.2, 0.7, 0.7])[:, None, None]
    settings = OptimizerSettings(name="mine", repeats=2, **settings)
    return minimize(lambda points: ((points - centres) ** 2).sum(axis=2), 2, settings, [1, 2])


def test_a_librarys_optimizer_solves_each_problem_of_a_batch_within_the_budget():
    def evolution(objective, dimensions, population, evaluations, rng):
        differential_evolution(objective, [(0, 1)] * dimensions, popsize=5, rng=rng)

    found = search_with(evolution, evaluations=250)
    np.testing.assert_allclose([found.best(0), found.best(1)], [[0.2, 0.2], [0.7, 0.7]], atol=0.02)
    assert list(found.evaluations) == [250] * 4


def test_runs_that_return_early_are_charged_what_they_used():
    used = []

    def brief(objective, dimensions, population, evaluations, rng):
        used.append(rng.integers(3, 40))
        objective(rng.random((used[-1], dimensions)))

    assert list(search_with(brief, evaluations=100).evaluations) == used


def test_an_optimizers_error_names_it():
    with pytest.raises(UserError, match=r"optimizer mine failed.*rows of 2 numbers"):
        search_with(lambda objective, *_: objective([0.5]))
