"""calculator.html, used as a person would use it."""

from dataclasses import dataclass, replace

import pandas as pd
import pytest
from calculators import assert_same_answers, opened
from studies import lab_table, run_study

from geoml.predictors.base import Predictor
from geoml.report.browser.page import calculator_page
from geoml.report.report_data import ReportData

OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
CASE = {"cement": 7.5, "water": 25.0, "soil": "sand"}


def written(run, folder):
    file = folder / "calculator.html"
    file.write_bytes(calculator_page([run], [ReportData(run)]))
    return file.as_uri()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    dataset = {"units": {"cement": "%", "ucs": "kPa"}, "labels": {"ucs": "q_u"}}
    return run_study(tmp_path_factory.mktemp("run"), lab_table(), dataset, models={"ridge": {}})


@pytest.fixture(scope="module")
def tab(browser, run):
    with opened(browser, permissions=["clipboard-read", "clipboard-write"]) as tab:
        tab.goto(written(run, run.path.parent))
        yield tab


@pytest.fixture
def page(tab):
    tab.goto(tab.url)
    return tab


def field(page, name):
    return page.locator("#fields .field", has=page.get_by_label(name))


def paste(page, text):
    page.locator("#pasted").fill(text)
    page.wait_for_selector("#paste-status > :not(.note)")
    return page.inner_text("#paste-status")


def test_a_case_is_typed_by_keyboard_with_a_decimal_comma(page, run):
    page.locator("#fields").get_by_label("cement").focus()
    page.keyboard.press("Control+A")
    for keys in ("7,5", "25", "sand"):
        page.keyboard.type(keys)
        page.keyboard.press("Tab")
    expected = run.predict(pd.DataFrame([CASE]), design=0.05).iloc[0]
    assert page.locator("#results dd").all_inner_texts() == [
        f"{expected['predicted']:.1f}",
        f"{expected['lower']:.1f} to {expected['upper']:.1f}",
        f"{expected['design']:.1f}",
    ]
    assert page.inner_text("#results h3 sub") == "u"
    page.wait_for_selector("#response :text('against soil')")
    assert "It contains the training data" in page.inner_text("header")
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(OVERFLOW) == 0


def test_it_starts_at_a_specimen_which_is_then_its_own_nearest(page, run):
    typed = page.locator("#fields").get_by_label("cement").input_value()
    (measured,) = run.data().query(f"cement == {typed}")["ucs"]
    page.wait_for_selector("#nearest td")
    assert float(page.locator("#nearest td").first.inner_text()) == measured


@pytest.mark.parametrize(
    ("typed", "problem"),
    [("7 kg", "is not in %"), ("", "cement is blank"), ("7..5", "numeric column"), ("7,500", "7.5 or 7500")],
)
def test_a_bad_value_is_named_beside_its_field_and_leaves_no_number(page, typed, problem):
    page.locator("#fields").get_by_label("cement").fill(typed)
    assert problem in field(page, "cement").inner_text()
    assert page.locator("#results dd").count() == 0


def test_a_value_beyond_the_tested_ones_is_flagged_twice(page):
    page.locator("#fields").get_by_label("cement").fill("75 %")
    assert "Above the tested range" in field(page, "cement").inner_text()
    assert "cement 75 is above the training range" in page.inner_text("#results")


def test_pasted_rows_come_back_line_for_line_with_their_decimal_mark(page, run):
    lines = [
        "Name\tSOIL\twater\tCement (%)",
        "=1+1\tSand\t25\t7,500",
        "\t\t\t",
        "b\tclay\t1.025\t3,5",
        "c\tclay\tx\t3",
    ]
    assert "1 inside the training data, 1 outside it, and 2 without" in paste(page, "\r\n".join(lines))
    page.click("#copy-results")
    page.wait_for_selector("#copied:has-text('Copied')")
    header, *rows = (
        line.split("\t") for line in page.evaluate("navigator.clipboard.readText()").splitlines()
    )
    copied = pd.DataFrame(rows, columns=header)
    assert list(copied["Name"]) == ["'=1+1", "", "b", "c"]
    assert "," in copied["predicted"][0]
    expected = run.predict(pd.DataFrame([CASE]))["predicted"][0]
    assert float(copied["predicted"][0].replace(",", ".")) == pytest.approx(expected, rel=1e-9)
    assert copied["outside_reason"][1] == "the row is empty"
    assert copied["outside_reason"][2].startswith("water 1025 is above")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("cement (kg)\twater\tsoil\n7\t25\tsand", "Units are never converted"),
        ("cement\tsoil\n7\tsand", "no column water"),
        ("cement\twater\twater\tsoil\n7\t25\t30\tsand", "Several columns are headed water"),
        ("7\t25", "Copy the headings too"),
        ("7\t25\t\r\n", "taken to be cement, water and soil"),
        ("7\t25\tsand", "taken to be cement, water and soil"),
    ],
)
def test_headings_that_could_mislead_are_spoken_of(page, text, said):
    assert said in paste(page, text)


def test_long_categories_leave_room_for_all_the_nearest_specimens(browser, tmp_path):
    frame = lab_table(30).assign(
        soil=["soft grey silty clay with bands of peat", "dense sand with gravel"] * 15
    )
    run = run_study(tmp_path, frame, models={"ridge": {}})
    with opened(browser) as page:
        page.goto(written(run, tmp_path))
        page.wait_for_selector("#nearest td")
        assert page.locator("#nearest").evaluate("box => box.scrollWidth - box.clientWidth") == 0


def test_one_column_never_serves_two_inputs(browser, tmp_path):
    frame = lab_table(30).rename(columns={"cement": "qt (MPa)", "water": "Qt"})
    run = run_study(tmp_path, frame, models={"ridge": {}})
    with opened(browser) as page:
        page.goto(written(run, tmp_path))
        assert "has no column" in paste(page, "qt\tsoil\n7\tsand")


def test_names_stay_text(browser, tmp_path):
    names = {"cement": "</script><script>alert(1)</script>", "water": "__proto__", "ucs": "<!--<script>"}
    frame = lab_table(30).replace({"sand": "<img src=x onerror=alert(1)>"}).rename(columns=names)
    run = run_study(tmp_path, frame, models={"ridge": {}})
    with opened(browser) as page:
        assert_same_answers(page, run, tmp_path)
        assert page.locator("#fields label").all_inner_texts() == list(frame)[:-1]
        assert page.inner_text("#results h3") == names["ucs"]
        assert page.locator("img").count() == 0


@dataclass(frozen=True, eq=False)
class OnlyInPython(Predictor, tag="only_in_python"):
    pass


def test_a_model_that_needs_python_is_said_to(browser, run, tmp_path, monkeypatch):
    models = replace(run.study_models, predictors={"ridge": OnlyInPython()})
    monkeypatch.setattr(run, "study_models", models)
    with opened(browser) as page:
        page.goto(written(run, tmp_path))
        assert "which a browser cannot run" in page.inner_text("header")
        assert not page.is_visible("#calculator")


def test_every_report_has_one(trees):
    assert "window.geoml" in (trees.path / "calculator.html").read_text(encoding="utf-8")
