"""Several targets in one spec, on synthetic mixes."""

import io
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml
from studies import command, write_study

import geoml
from geoml.cli.init import init_from_table
from geoml.errors import UserError
from geoml.report.build import draw_report
from geoml.runs.targets import open_any
from geoml.study.fitting.progress import Progress
from geoml.study.lifecycle import session
from geoml.study.lifecycle.execute import Options
from geoml.study.lifecycle.targets import resume_any
from geoml.study.targets import prepare_any

MIX = ["cement", "water", "slag"]
AGES = [1, 7, 28]


def mixes(count=40, seed=0):
    """Three ages of each mix. Every fourth mix has no slump, and every seventh no strength."""
    rng = np.random.default_rng(seed)
    each = pd.DataFrame(rng.uniform([250, 150, 0], [450, 210, 150], (count, 3)).round(), columns=MIX)
    each["slump"] = (0.3 * each["water"] - 0.03 * each["cement"] - 25 + rng.normal(0, 1, count)).round(1)
    each.loc[::4, "slump"] = np.nan
    frame = each.merge(pd.DataFrame({"age": AGES}), how="cross")
    strength = 8 * frame["cement"] / frame["water"] * np.log(1 + frame["age"])
    frame["fc"] = (strength + rng.normal(0, 1, len(frame))).round(2)
    return frame.assign(fc=frame["fc"].mask(frame.index // len(AGES) % 7 == 1))


def spec_of(folder, frame=None, dataset=(), **spec):
    frame = mixes() if frame is None else frame
    settings = {"models": ["ridge"], "split": None} | spec
    return write_study(folder, frame, {"target": ["fc", "slump"], **dict(dataset)}, **settings)


def studies_of(folder, frame=None, dataset=(), **spec):
    return prepare_any(spec_of(folder, frame, dataset, **spec)).by_target


def inputs(study):
    return [column.name for column in study.table.schema.inputs]


def results(run):
    return {name: run.table(name).to_csv() for name in ("leaderboard", "predictions")}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("targets")
    checks = ["test_r2 >= 0.5", {"slump": "test_rmse <= 3"}]
    return geoml.run(spec_of(folder, checks=checks), out=folder / "runs", jobs=1, report=False)


def test_each_target_has_its_own_rows_and_a_slump_counts_once(run):
    frame = mixes()
    assert run.target("fc").matrix.y.tolist() == frame["fc"].dropna().tolist()
    assert run.target("slump").matrix.y.tolist() == frame.query("age == 1")["slump"].dropna().tolist()
    assert run.target("fc").spec.dataset.features == (*MIX, "age")
    assert run.target("slump").spec.dataset.features == tuple(MIX)


@pytest.mark.parametrize("dataset", [{}, {"group": []}])
@pytest.mark.parametrize("split", [None, {"test": 0.2, "validation": 0.2}, {"outer": 4, "repeats": 2}])
def test_a_mix_is_on_one_side_for_every_target(tmp_path, dataset, split):
    frame = mixes()
    # These mixes have their slump on a row of its own, without a strength.
    frame.loc[(frame.index < 60) & (frame["age"] == 1), "fc"] = np.nan
    frame.loc[(frame.index < 60) & (frame["age"] > 1), "slump"] = np.nan
    studies = studies_of(tmp_path, frame, dataset, split=split).values()
    for splits in zip(*(study.partition.splits for study in studies), strict=True):
        sides = {}
        for study, own in zip(studies, splits, strict=True):
            mix = (study.table.file_rows - 2) // len(AGES)
            placed = [*zip(mix[own.train], own.folds, strict=True)]
            placed += [(each, part) for part in ("validation", "test") for each in mix[getattr(own, part)]]
            assert all(sides.setdefault(each, side) == side for each, side in placed)


def test_no_target_nor_a_form_of_one_is_an_input(tmp_path):
    frame = mixes().assign(psi=lambda rows: (145.04 * rows["fc"]).round(1))
    studies = studies_of(tmp_path, frame, {"derive": {"gain": "fc / cement"}})
    assert [inputs(study) for study in studies.values()] == [[*MIX, "age"], MIX]
    with pytest.raises(UserError, match="fc is a target, so it cannot be an input of slump"):
        studies_of(tmp_path, dataset={"features": {"slump": ["water", "fc"]}})


def test_carbon_is_no_form_of_the_cement(tmp_path):
    frame = mixes().assign(carbon=lambda rows: (0.9 * rows["cement"] + 0.05 * rows["slag"]).round(1))
    frame["sand"] = 1500 - frame["cement"] - frame["water"]
    studies = studies_of(tmp_path, frame, {"target": ["fc", "carbon"]})
    assert all("cement" in inputs(study) for study in studies.values())


def test_an_age_that_matters_stays_and_so_do_replicates(tmp_path):
    frame = pd.concat([mixes(), mixes()], ignore_index=True).drop(columns="slump")
    frame["split"] = (frame["age"] ** 0.3 + np.random.default_rng(1).normal(0, 0.1, len(frame))).round(3)
    study = studies_of(tmp_path, frame, {"target": ["fc", "split"]})["split"]
    assert "age" in inputs(study) and len(study.table.y) == len(frame)


@pytest.mark.parametrize("layout", ["once", "with a density", "wide", "two sheets"])
def test_other_layouts_give_the_same_slumps(tmp_path, layout):
    frame = mixes()
    expected = frame.query("age == 1")["slump"].dropna().tolist()
    dataset = {}
    if layout == "once":
        frame["slump"] = frame["slump"].where(frame["age"] == np.where(frame.index < 60, 1, 7))
    elif layout == "with a density":
        frame["density"] = np.random.default_rng(2).normal(2400, 20, len(frame)).round(1)
        frame["mix"] = [f"M{row // len(AGES)}" for row in frame.index]
    elif layout == "wide":
        frame = frame.pivot(index=[*MIX, "slump"], columns="age", values="fc").add_prefix("d").reset_index()
        expected = frame["slump"].dropna().tolist()
        dataset = {"series": {"age": {age: f"d{age}" for age in AGES}}}
    else:
        with pd.ExcelWriter(tmp_path / "lab.xlsx") as book:
            frame.drop(columns="slump").to_excel(book, sheet_name="Cubes", index=False)
            frame.query("age == 1")[[*MIX, "slump"]].to_excel(book, sheet_name="Fresh", index=False)
        dataset = {"path": "lab.xlsx"}
    first = geoml.run(spec_of(tmp_path, frame, dataset), out=tmp_path, jobs=1, report=False)
    assert first.target("slump").matrix.y.tolist() == expected
    assert first.target("slump").spec.dataset.features == tuple(MIX)
    assert results(geoml.run(first.path / "spec.yaml", out=tmp_path, jobs=1, report=False)) == results(first)


def test_settings_by_target(tmp_path):
    dataset = {
        "scale": {"fc": "log"},
        "limits": {"Slump": [0, 40]},
        "trends": {"age": "rises", "slump": {"water": "rises"}},
    }
    fc, slump = (study.table.schema for study in studies_of(tmp_path, dataset=dataset).values())
    assert (fc.scale.log, fc.scale.high, slump.scale.log, slump.scale.high) == (True, None, False, 40)
    assert [[column.trend for column in each.inputs] for each in (fc, slump)] == [[0, 0, 0, 1], [0, 1, 0]]
    with pytest.raises(UserError, match=r"slmp, in dataset.scale, is not a target. Did you mean slump\?"):
        studies_of(tmp_path, dataset={"scale": {"slmp": "log"}})


def test_a_list_of_one_target_is_an_ordinary_run(tmp_path):
    runs = [
        geoml.run(spec_of(tmp_path, dataset={"target": target}), out=tmp_path, jobs=1, report=False)
        for target in ("fc", ["fc"])
    ]
    assert results(runs[0]) == results(runs[1]) and "headline" in runs[1].info


def test_a_target_with_few_rows_is_scored_on_the_shared_folds(tmp_path):
    frame = mixes()
    frame.loc[42:, "slump"] = np.nan
    run = geoml.run(spec_of(tmp_path, frame), out=tmp_path, jobs=1, report=False)
    assert [each["part"] for each in run.info["headlines"].values()] == ["test", "cv"]


def test_checks_name_their_target(run):
    lines = [check["check"] for check in run.info["checks"]]
    assert lines == ["fc: test_r2 >= 0.5", "slump: test_r2 >= 0.5", "slump: test_rmse <= 3"]


def test_predict_adds_each_targets_own_columns(run):
    new = mixes(5, seed=3)[[*MIX, "age"]]
    both = run.predict(new, design=0.05)
    for name in ("fc", "slump"):
        alone = run.predict(new, target=name, design=0.05)
        for column in ("predicted", "lower", "upper", "design", "outside_domain"):
            assert both[f"{column}_{name}"].equals(alone[column])
    assert both.groupby(MIX)["predicted_slump"].nunique().max() == 1


def test_evaluate_and_update_take_the_targets_that_a_table_has(run, tmp_path):
    new = mixes(12, seed=4)
    new.to_csv(tmp_path / "new.csv", index=False)
    scores = pd.read_csv(io.StringIO(command("evaluate", run, tmp_path / "new.csv").stdout))
    assert scores.set_index("target")["rows"].to_dict() == {"fc": 30, "slump": 9}
    with pytest.warns(UserWarning) as notices:
        updated = run.update(new.drop(columns="fc").assign(slump=new["slump"] + 5), out=tmp_path)
        after, before = (each.predict(new) for each in (updated, run))
    assert str(notices[0].message).startswith("fc is passed over")
    assert after["predicted_fc"].equals(before["predicted_fc"])
    assert (after["predicted_slump"] - before["predicted_slump"]).mean() > 3
    compared = pd.read_csv(io.StringIO(command("compare", run, updated).stdout))
    assert compared["target"].tolist() == ["fc", "fc", "slump", "slump"]


def test_resuming_gives_the_tables_of_an_unbroken_run(run, tmp_path, monkeypatch):
    run_study = session.run_study

    def stop_at_slump(study, workers):
        if study.table.schema.target.name == "slump":
            raise KeyboardInterrupt
        return run_study(study, workers)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(session, "run_study", stop_at_slump)
        geoml.run(spec_of(tmp_path), out=tmp_path / "runs", jobs=1, report=False)
    (tmp_path / "lab.csv").unlink()
    (folder,) = (tmp_path / "runs").iterdir()
    assert open_any(folder).status == "interrupted"
    with monkeypatch.context() as patch, pytest.raises(UserError, match="Resume it with that release"):
        patch.setattr("geoml.study.lifecycle.opening.FORMAT", open_any(folder).metadata.format + 1)
        resume_any(folder, Options(1, False), Progress())
    resumed = resume_any(folder / "targets" / "2_slump", Options(1, False), Progress())
    assert resumed.status == "complete" and results(resumed) == results(run)


def test_a_requeued_job_finds_its_run(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    first = geoml.run(spec_of(tmp_path), out=tmp_path / "runs", jobs=1, report=False)
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    assert geoml.run(spec_of(tmp_path), out=tmp_path / "runs", jobs=1, report=False).path == first.path


def test_one_page_and_one_workbook(run, tmp_path):
    copy = geoml.load(shutil.copytree(run.path, tmp_path / "copy"))
    assert draw_report(copy) == []
    (page,) = copy.path.rglob("report.html")
    text = page.read_text(encoding="utf-8")
    assert "Accuracy: fc" in text and "Accuracy: slump" in text
    sheets = openpyxl.load_workbook(copy.path / "report.xlsx").sheetnames
    assert sheets[0] == "Overview" and {"1 fc - Summary", "2 slump - Summary"} < set(sheets)


def test_init_writes_a_spec_that_reads_the_same(tmp_path):
    mixes().to_csv(tmp_path / "lab.csv", index=False)
    spec = init_from_table(tmp_path / "lab.csv", ["fc", "slump"], tmp_path / "lab.yaml")
    assert yaml.safe_load(spec.read_bytes())["dataset"]["target"] == ["fc", "slump"]
    assert [inputs(study) for study in prepare_any(spec).by_target.values()] == [[*MIX, "age"], MIX]


def test_a_target_that_no_model_fits_is_named(tmp_path):
    frame = mixes().assign(slump=lambda table: table["slump"] - 20)
    power = {"kind": "curve", "params": {"formula": "a * water^b", "loss": "log"}}
    with pytest.raises(UserError, match=r"(?s)No candidate could be fitted.*for the target slump"):
        geoml.run(spec_of(tmp_path, frame, models={"power": power}), out=tmp_path / "runs", jobs=1)
    assert not list((tmp_path / "runs").iterdir())


def test_a_repeated_target_gets_one_note(run):
    (note,) = [note for note in run.info["notices"] if "count as" in note or "does not change" in note]
    assert note.startswith("slump does not change with age, so its 90 rows count as 30 results.")
