"""run.json, the saved spec and the records' tags."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from studies import lab_table, run_study

import geoml
from geoml.errors import UserError
from geoml.predictors.base import Predictor
from geoml.predictors.blend import Blend
from geoml.records import pack
from geoml.study.fitting.progress import Progress
from geoml.study.lifecycle import execute

FORMAT_1 = Path(__file__).parent / "formats/1/run"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_study(tmp_path_factory.mktemp("study"), models=["ridge", "knn"], ensemble="mean")


def edited_copy(folder, tmp_path, change):
    copy = Path(shutil.copytree(folder, tmp_path / "copy"))
    content = json.loads((copy / "run.json").read_bytes())
    change(content)
    (copy / "run.json").write_text(json.dumps(content), encoding="utf-8")
    return copy


def test_info_is_run_json_as_plain_values(run):
    assert run.info == json.loads((run.path / "run.json").read_bytes())
    assert run.info["headline"]["rmse"] == run.headline.rmse > 0


@pytest.mark.parametrize(
    "change", [lambda info: info["headline"].update(rmse=1.0), lambda info: info.pop("parts"), dict.clear]
)
def test_an_edit_of_the_results_in_run_json_is_refused(run, tmp_path, change):
    with pytest.raises(UserError, match=r"run\.json is damaged or was edited"):
        geoml.load(edited_copy(run, tmp_path, change))


def test_a_key_that_format_1_lacks_is_named(tmp_path):
    with pytest.raises(UserError, match=r"run\.json is damaged or was edited: data\.target"):
        geoml.load(edited_copy(FORMAT_1, tmp_path, lambda info: info["data"].pop("target")))


def test_the_spec_of_format_1_says_what_that_run_did():
    spec = geoml.load(FORMAT_1).spec
    assert (spec.dataset.group, spec.split.test, spec.blend.method) == ((), 0.2, "stacking")
    assert (spec.dataset.scale, spec.dataset.limits) == ("linear", (None, None))
    assert spec.dataset.keep_extremes


def test_an_unfinished_run_of_format_1_is_not_mixed_with_new_fits(tmp_path):
    def interrupt(info):
        info["status"] = "interrupted"
        del info["headline"], info["timings"]

    folder = edited_copy(FORMAT_1, tmp_path, interrupt)
    before = (folder / "run.json").read_bytes()
    with pytest.raises(UserError, match=r"begun by geoml 0\.1\.0"):
        execute.resume(folder, execute.Options(jobs=1), Progress())
    assert (folder / "run.json").read_bytes() == before


def test_a_fault_in_a_predictor_is_not_blamed_on_the_file(run, monkeypatch):
    monkeypatch.setattr(Blend, "combine", lambda *_: {}["a bug"])
    with pytest.raises(KeyError, match="a bug"):
        run.predict(lab_table(2), model="ensemble")


@pytest.mark.parametrize(("tag", "message"), [(None, "needs a tag"), ("blend", "taken"), ("dict", "taken")])
def test_a_record_needs_a_tag_of_its_own(tag, message):
    with pytest.raises(TypeError, match=message):

        @dataclass(frozen=True, eq=False)
        class Child(Blend, tag=tag):
            pass


def test_an_abstract_record_is_not_saved():
    with pytest.raises(TypeError, match="abstract"):
        pack(Predictor(), [])
