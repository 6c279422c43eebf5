"""The report as a whole: what it holds, what it says, and what becomes of a failure."""

import gc
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import RendererAgg
from PIL import Image
from reports import AWKWARD, AWKWARD_TARGET, Page, figure_text, figures_of, layout_faults, reported
from studies import command, lab_table, run_study, table_bytes, write_study

import geoml
from geoml.errors import UserError
from geoml.report import build, contents, methods, parts
from geoml.report.report_data import ReportData
from geoml.report.tables.data import left_out
from geoml.runs.folder import Run

EVERY_RUN = {
    "histograms", "box_plots", "correlation_matrix", "scatter_matrix", "frm", "score_analysis", "metric_bars",
    "measured_predicted", "specimens", "residuals", "error_histograms", "percentage_histograms",
    "percentage_violins", "rec_curves", "taylor_diagram", "sensitivity", "shapley_values",
    "shapley_importance", "shapley_dependence", "shapley_waterfall", "response",
}  # fmt: skip


def figure_kinds(run):
    return {re.split(r"_\d", file.stem)[0] for file in (run.path / "figures").iterdir()}


def report_files(folder):
    files = [*folder.glob("report.*"), *folder.glob("report_tables/*"), *folder.glob("figures/*.svg")]
    return {file.relative_to(folder): file.read_bytes() for file in files}


@pytest.fixture
def two_makers(monkeypatch):
    """Only the opening, for tests of what is done with a figure and not of the figures."""
    monkeypatch.setattr(parts, "SECTIONS", {contents.ANSWER: contents.SECTIONS[contents.ANSWER][:2]})


def test_two_trees_and_their_ensemble_get_every_figure(trees):
    own = {"ensemble_weights", "convergence", "intervals", "coverage", "errors_by_class"}
    own |= {"categories", "response_categories"}
    assert figure_kinds(trees) == EVERY_RUN | own | {"fold_scores", "shapley_categories"}
    assert len(list(trees.path.glob("figures/measured_predicted_*"))) == 3
    assert sum(tag == "img" for tag, _ in Page(trees).tags) >= 14


def test_curves_get_theirs(curves):
    assert figure_kinds(curves) == EVERY_RUN | {"relations", "forms", "robustness", "convergence"}
    assert "Published" in figure_text(next(curves.path.glob("figures/relations*")))


def test_the_page_opens_with_the_answer_and_every_notice(trees):
    opening, headline = Page(trees).text.partition("Statistics of the data")[0], trees.info["headline"]
    stated = re.search(r"\(RMSE\) is (\S+) kPa \(95 % interval (\S+) to (\S+) kPa\)", opening).groups()
    expected = [headline[name] for name in ("rmse", "rmse_low", "rmse_high")]
    assert [float(each) for each in stated] == pytest.approx(expected, rel=5e-3)
    cement = trees.training()[0][:, 0]
    notices = [text for text in trees.info["notices"] if "Specimen" not in text]
    for words in (*notices, f"{cement.min():g} to {cement.max():g}"):
        assert words in opening
    assert "* Used for choosing the model." in Page(trees).text


def test_a_run_without_held_out_rows_claims_none(curves):
    text = Page(curves).text
    assert "none of which was held out" in text
    assert not re.search("test rows|out of fold|bootstrap|conformal|ensemble", text)


def test_a_published_relation_without_a_range_is_given_none(curves):
    assert "\nPublished:\n" in (curves.path / "report.tex").read_text(encoding="utf-8")


def test_the_opening_is_silent_on_unlisted_columns_and_says_what_it_cannot_tell(tmp_path, two_makers):
    rows = np.arange(60)
    frame = pd.DataFrame({"Specimen": [f"S{row}" for row in rows], "x": np.sin(rows), "spare": np.cos(rows)})
    frame["hole"] = [f"H{(row + 3) // 8}" for row in rows]
    frame["part"] = np.where(rows < 45, "train", "test")
    frame["rock"] = np.where(rows == 59, "chalk", np.where(rows % 2, "shale", "granite"))
    frame["y"] = 5 + frame["x"] + 0.1 * np.sin(7 * rows)
    dataset = {"features": ["x"], "by": "rock", "group": "hole"}
    run = reported(tmp_path, frame, dataset, models={"ridge": {}}, split={"column": "part"})
    text = Page(run).text
    assert not re.findall(r"\d columns? \w+ left out.*", text)
    (table,) = left_out(ReportData(run))
    reasons = table.frame.set_index("name")["reason"]
    assert reasons["spare"] == "not in dataset.features"
    assert list(reasons.index[reasons.str.startswith("no input: ")]) == ["hole", "part", "rock"]
    assert "it rests on too few groups" in text and "The cv scores have 95 % intervals" in text
    assert "the 2 of 3 classes of rock" in text


def test_the_worst_specimen_is_named_with_its_row_and_inputs(trees):
    rows = trees.table("predictions").query("model == 'ensemble' and part == 'test'")
    worst = trees.data().iloc[rows.loc[(rows["predicted"] - rows["measured"]).abs().idxmax(), "row"]]
    first = pd.read_csv(trees.path / "report_tables" / "worst_test.csv").iloc[0]
    assert (first["name"], first["input: cement"]) == (worst["Specimen"], worst["cement"])
    assert first["file_row"] == int(worst["Specimen"][2:]) + 2
    assert f"{first['file_row']}{first['name']}" in Page(trees).text


def test_the_methods_are_those_of_the_run(trees, curves, awkward):
    said = {run: " ".join(methods.paragraphs(ReportData(run))) for run in (trees, curves, awkward)}
    for words in (
        "55 for training and 14 for testing",
        "jellyfish",
        "population 10",
        f"numpy {np.__version__}",
    ):
        assert words in said[trees]
    assert "All rows were used for training" in said[curves] and "Nobody 2001" in said[curves]
    assert "2 outer folds" in said[awkward] and "jellyfish" not in said[awkward]
    cited = " ".join(methods.references([said[trees]]))
    assert "Chou JS" in cited and "Kennedy J" not in cited


def test_synthetic_data_is_called_so_on_every_figure_and_only_then(trees, curves):
    for run in (trees, curves):
        assert {"Synthetic data" in figure_text(file) for file in run.path.glob("figures/*")} == {
            run.synthetic
        }
        assert ("synthetic" in Page(run).text) == run.synthetic
    assert all(pd.read_csv(file)["synthetic"].all() for file in trees.path.glob("report_tables/*"))


def test_users_text_stays_text(awkward):
    page, drawn = Page(awkward), figure_text(awkward.path / "figures" / "sensitivity.svg")
    assert not {"script", "link"} & {tag for tag, given in page.tags if given.get("href") != "data:,"}
    assert all(name in page.text for name in (*AWKWARD, AWKWARD_TARGET, "<b>sand", "../../tree", "007"))
    assert all(name in drawn for name in AWKWARD)
    assert "_clay" in figure_text(awkward.path / "figures" / "residuals.svg")
    for file in awkward.path.glob("report_tables/*"):
        assert not re.search(r'(^|,)"?[=@]', file.read_text(encoding="utf-8"), re.MULTILINE)


def test_a_label_does_not_steer_a_path(awkward):
    assert all(
        re.fullmatch(r"\w+\.svg", file.name, re.ASCII) for file in (awkward.path / "figures").iterdir()
    )
    assert {file.parent for file in awkward.path.parent.parent.rglob("*.svg")} == {awkward.path / "figures"}


@pytest.mark.parametrize("study", ["trees", "curves", "awkward"])
def test_no_text_is_clipped_or_overlaps(request, study):
    assert [
        fault for drawn in figures_of(request.getfixturevalue(study)) for fault in layout_faults(drawn)
    ] == []


def test_nor_with_many_inputs_long_names_and_extreme_numbers(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(60, 26)) * 10.0 ** rng.integers(-7, 9, 26)
    names = [
        f"Input {at} of the undisturbed sample after saturation in the laboratory (kN/m³)" for at in range(26)
    ]
    frame = pd.DataFrame(X, columns=names).assign(
        **{"Strength " * 12: 1e7 * (X[:, :3] / X[0, :3]).sum(axis=1)}
    )
    frame.columns = frame.columns.str.strip()
    run = run_study(tmp_path, frame, models={"A tree " * 12 + "indeed": {"kind": "cart"}, "ridge": {}})
    assert [fault for drawn in figures_of(run) for fault in layout_faults(drawn)] == []


def test_undefined_predictions_a_constant_model_and_zeros_cost_no_figure(tmp_path):
    frame = lab_table(40).assign(part=["train"] * 32 + ["test"] * 8)
    frame.loc[39, "water"], frame.loc[[0, 38], "ucs"] = -1, 0
    models = {
        "log": {"kind": "curve", "params": {"formula": "a * cement + b * ln(water)"}},
        "flat": {"kind": "curve", "params": {"formula": "a + 0 * cement"}},
    }
    run = reported(tmp_path, frame, {"target": "ucs"}, models=models, split={"column": "part"})
    assert run.info["headline"]["rmse"] is None
    assert not re.search(r"\b(nan|None|inf)\b", Page(run).text)


def test_the_same_report_is_drawn_after_a_move_and_without_fitting_code(trees, tmp_path):
    moved = shutil.copytree(
        trees.path, tmp_path / "moved", ignore=shutil.ignore_patterns("report*", "figures")
    )
    script = (
        "import atexit, sys; from geoml.cli.app import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "report", moved], capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, str(moved / "report.html"))
    assert not {"sklearn", "geoml.study", "geoml.models.curves.fitting"} & set(done.stderr.split())
    assert report_files(moved) == report_files(trees.path)
    assert table_bytes(Run(moved)) == table_bytes(trees)


@pytest.mark.usefixtures("two_makers")
def test_other_formats_change_no_svg_file_and_leave_no_pixels_in_memory(trees, tmp_path):
    def renderers():
        return sum(type(each) is RendererAgg for each in gc.get_objects())

    run = Run(shutil.copytree(trees.path, tmp_path / "run"))
    gc.collect()
    before = renderers()
    gc.disable()  # the command looks for garbage only once in dozens of figures
    try:
        assert build.draw_report(run, ["eps", "png"]) == []
        assert renderers() == before
    finally:
        gc.enable()
    svg = next(run.path.glob("figures/*.png")).with_suffix(".svg")
    assert svg.read_bytes() == (trees.path / "figures" / svg.name).read_bytes()


@pytest.mark.usefixtures("two_makers")
def test_png_and_pdf_on_request(trees, tmp_path):
    run = Run(shutil.copytree(trees.path, tmp_path / "copy"))
    assert build.draw_report(run, ["png", "pdf"]) == []
    with Image.open(next(run.path.glob("figures/*.png"))) as image:
        assert (image.width, round(image.info["dpi"][0])) == (1050, 300)
    assert next(run.path.glob("figures/*.pdf")).read_bytes().startswith(b"%PDF")
    refused = command("report", run.path, "--format", "pgn")
    assert refused.returncode == 2 and "Did you mean png?" in refused.stderr


@pytest.mark.usefixtures("two_makers")
def test_a_figure_that_cannot_be_drawn_costs_only_a_notice(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "render", lambda *_: 1 / 0)
    run = geoml.run(write_study(tmp_path, models={"cart": {}}), out=tmp_path, jobs=1)
    (notice,) = [text for text in run.info["notices"] if "could not be made" in text]
    assert run.status == "complete" and "measured_predicted_01_cart" in notice
    assert notice in Page(run).text and "Range of validity" in Page(run).text
    assert len(run.predict(lab_table(3))) == 3
    monkeypatch.setattr(parts, "render", lambda *_: b"<svg/>")
    assert build.draw_report(run) == [] and notice not in Page(run).text


def test_nor_does_a_report_that_cannot_start(tmp_path, monkeypatch):
    def refuse(*_):
        raise UserError("no")

    monkeypatch.setattr(parts, "ReportData", refuse)
    run = geoml.run(write_study(tmp_path, models={"cart": {}}), out=tmp_path, jobs=1)
    info = json.loads((run.path / "run.json").read_text(encoding="utf-8"))
    assert info["status"] == "complete" and "Report: the report could not be made (no)." in info["notices"]


@pytest.mark.usefixtures("two_makers")
def test_a_figure_that_fails_only_in_a_helper_is_drawn_again(trees, tmp_path, monkeypatch):
    failed = parts.MakerOutput([], {}, ["The helper had no memory."])
    monkeypatch.setattr(build.Helpers, "answer", lambda *_: failed)
    assert build.draw_report(Run(shutil.copytree(trees.path, tmp_path / "copy"))) == []


def test_a_link_in_place_of_the_figures_is_not_followed(trees, tmp_path, link):
    folder = shutil.copytree(trees.path, tmp_path / "copy", ignore=shutil.ignore_patterns("figures"))
    (elsewhere := tmp_path / "elsewhere").mkdir()
    link(folder / "figures", elsewhere)
    with pytest.raises(UserError, match="is a link"):
        build.draw_report(Run(folder))
    assert not list(elsewhere.iterdir())
