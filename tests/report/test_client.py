"""What is handed over: the Word report, a client's words, labels, and figures to a journal's order."""

import io
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import docx
import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image
from reports import AWKWARD, Page, figure_text, figures_of, layout_faults, reported
from studies import command, lab_table, run_study

import geoml
from geoml.errors import UserError
from geoml.formula import Formula, parse, to_text
from geoml.formula.operators import OPERATORS
from geoml.formula.tree import Apply, Name
from geoml.formula.word import to_word
from geoml.report import plain_words
from geoml.report.appearance import Appearance, appearing
from geoml.report.document import document
from geoml.report.figures import agreement, errors, inputs, ranking, taylor
from geoml.report.report_data import ReportData
from geoml.report.style import drawing, render
from geoml.report.tables import data
from geoml.report.tables.data import left_out
from geoml.report.word_equations import in_parts
from geoml.spec.load import changed_report
from geoml.spec.report import ReportSettings
from geoml.typography import Span, Symbols, plain

MATHS = "http://schemas.openxmlformats.org/officeDocument/2006/math"
HEADINGS = [
    "The answer",
    "The basis",
    "The range of validity",
    "The main figures",
    "The equation",
    "The limits",
]


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    dataset = {"labels": {"ucs": "q_u", "water": r"Water \omega_{n}"}, "units": {"ucs": "kPa"}}
    return reported(
        tmp_path_factory.mktemp("labelled"),
        lab_table(70).rename(columns={"cement": "cement_pct"}),
        dataset | {"where": "water < 36"},
        models={"law_1": {"kind": "curve", "params": {"formula": "a * cement_pct + b / sqrt(water) + c"}}},
        metrics=["pearson_r2", "rmse"],
    )


def word_report(run):
    return docx.Document(io.BytesIO(document([ReportData(run)], run.spec.report)))


def test_the_word_report_has_its_parts_in_named_styles(labelled):
    written = word_report(labelled)
    by_style = {}
    for paragraph in written.paragraphs:
        by_style.setdefault(paragraph.style.name, []).append(paragraph)
    assert [each.text for each in by_style["Heading 1"]] == HEADINGS
    assert "Normal" not in by_style
    assert len(by_style["Caption"]) == len(written.tables) + len(written.inline_shapes) == 6
    assert all("SEQ " in each._p.xml for each in by_style["Caption"])
    assert [run.text for run in by_style["Title"][0].runs if run.font.subscript] == ["u"]
    (equation,) = by_style["Equation"]
    assert all(f"<m:{tag}>" in equation._p.xml for tag in ("f", "rad", "sSub"))
    text = " ".join(each.text for each in written.paragraphs)
    assert not re.search(r"law_1|dataset\.|split\.", text)


def test_the_heading_of_the_figures_stays_on_their_page(labelled):
    paragraphs = word_report(labelled).paragraphs
    heading = [each.text for each in paragraphs].index("The main figures")
    assert paragraphs[heading + 1].style.name == "Figure"


def test_categories_with_commas_can_be_told_apart(tmp_path):
    frame = lab_table(30).assign(soil=["silt, sand and clay", "peat"] * 15)
    report = ReportData(run_study(tmp_path, frame, models={"ridge": {}}))
    assert data.tested_range(report, report.inputs[-1]) == "“peat” and “silt, sand and clay”"


def test_the_worked_example_is_what_predict_gives(labelled):
    written = word_report(labelled)
    cement, water, soil, _ = (cell.text for cell in written.tables[1].columns[2].cells[1:])
    row = lab_table(1).assign(cement_pct=float(cement), water=float(water), soil=soil)
    expected = labelled.predict(row, design=0.05).loc[0, ["predicted", "lower", "upper", "design"]]
    (example,) = (each.text for each in written.paragraphs if "example's inputs" in each.text)
    assert list(map(float, re.findall(r"(\S+) kPa", example))) == pytest.approx(list(expected), rel=5e-3)


def test_odd_names_and_a_folder_of_format_1_get_a_word_report(awkward):
    assert AWKWARD[0] in [cell.text for cell in word_report(awkward).tables[1].columns[0].cells]
    old = geoml.load(Path(__file__).parents[1] / "runs" / "formats" / "1" / "run")
    assert "synthetic data" in word_report(old).sections[0].footer.paragraphs[0].text


@pytest.mark.skipif(
    not (shutil.which("swriter") or shutil.which("lowriter")), reason="needs LibreOffice Writer"
)
def test_libreoffice_sets_it_in_a_few_pages(labelled, tmp_path):
    word_report(labelled).save(tmp_path / "report.docx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    line = ["soffice", profile, "--headless", "--convert-to", "pdf", "report.docx"]
    subprocess.run(line, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    text = subprocess.check_output(["pdftotext", "report.pdf", "-"], cwd=tmp_path, encoding="utf-8")
    assert 3 <= text.count("\f") <= 6
    assert "¿" not in text  # its mark for an equation that it cannot read


@pytest.mark.parametrize("name", OPERATORS)
def test_every_operator_is_well_formed_office_math(name):
    count = 2 if OPERATORS[name].arity is None else OPERATORS[name].arity
    operands = (Name("a<$u"), Name("b&c"))[:count]
    markup = to_word(Formula(Apply(name, operands)), Symbols())
    text = "".join(ElementTree.fromstring(f'<m:oMath xmlns:m="{MATHS}">{markup}</m:oMath>').itertext())
    assert text and all(operand.name in text for operand in operands)


def test_a_long_equation_reads_the_same_line_by_line():
    long_sum = " - ".join(f"{number}.12345 * (a - {number} * b) / (b + 1.5)" for number in range(1, 7))
    formula = parse(f"-2.5 + a * exp(0.01 * ({long_sum})) * (a + b) - (a - b) - {long_sum} + -3 * b")
    values = {"a": 1.7, "b": 0.4}
    parts = list(in_parts("y", formula.root, [f"z{number}" for number in range(40)]))
    for name, lines in reversed(parts):
        written = [f"{operator} {to_text(Formula(terms))}" for operator, terms in lines]
        assert max(map(len, written)) < 85
        values[name] = parse(" ".join(written)).evaluate(values)
    assert len(parts) > 2
    assert values["y"] == pytest.approx(formula.evaluate(values), rel=1e-12)


def test_the_first_page_names_no_label_and_no_key(trees):
    opening, _, rest = Page(trees).text.partition("Notes for the analyst")
    assert re.search("The selected model is a (blend|forest|decision tree)", opening)
    assert "1 row was left out" in opening
    assert not re.search(r"\b(rf|cart|dataset\.\w|split\.\w)", opening)
    assert "dataset.exclude" in rest


def test_a_finding_outlives_its_advice(trees):
    full = [
        "split.column puts 3 test rows apart from replicates. Put each such set in one part.",
        "On the test rows, ensemble is clearly worse than rf. Compare the two, with evaluate --model.",
        "In dataset.csv, 2 cells are odd.",
    ]
    assert plain_words.notices(ReportData(trees), full) == [
        "The study's set-up puts 3 test rows apart from replicates. Put each such set in one part.",
        "On the test rows, the model is clearly worse than a forest of decision trees.",
        full[2],
    ]


def test_rows_left_out_by_one_rule_are_one_line(labelled):
    (table,) = left_out(ReportData(labelled))
    (where,) = table.frame["where"]
    assert where.startswith(f"{(lab_table(70)['water'] >= 36).sum()} rows: lab.csv, row ")


@pytest.mark.parametrize(
    ("label", "text"),
    [(r"$\sigma'_{v0}$", "σ'_v0"), (r"\Delta\lambda^2", "Δλ^2"), ("cost $", "cost $"), (r"a\b_{", r"a\b_{")],
)
def test_a_label_as_plain_text(label, text):
    assert plain(label) == text


def test_labels_are_typeset_and_other_names_stay_as_typed(labelled):
    assert Symbols(["q_u"]).spans("q_u of seq_u") == [Span("q"), Span("u", "_"), Span(" of seq_u")]
    html = (labelled.path / "report.html").read_text(encoding="utf-8")
    assert "<h1>Predicting q<sub>u</sub> (kPa)" in html and "Water ω<sub>n</sub>" in html
    assert r"q\textsubscript{u}" in (labelled.path / "report.tex").read_text(encoding="utf-8")
    with appearing(Appearance.of(labelled)):
        (drawn,) = figures_of(labelled, inputs.sensitivity)
    assert {"Water ω$_{n}$", "cement_pct"} <= {text.get_text() for text in drawn.figure.findobj(Text)}


def test_a_label_for_no_column_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"watr, in dataset\.labels, is not a column"):
        run_study(tmp_path, dataset={"labels": {"watr": "w"}})


def test_the_squared_correlation_is_quoted_where_it_is_the_only_r2(labelled):
    rows = labelled.table("predictions").query("part == 'test'")
    expected = f"{rows['measured'].corr(rows['predicted']) ** 2:.3f}"
    assert f"test: r² {expected}" in figure_text(next(labelled.path.glob("figures/measured_predicted*")))
    assert f"r², test{expected}" in Page(labelled).text


def test_figures_follow_the_settings(trees):
    asked = [
        "report={font: DejaVu Serif, font_size: 9, dpi: 150, column_width: 101.6, titles: false}",
        "report.colours=navy",
    ]
    with appearing(Appearance.of(trees, changed_report(ReportSettings(), asked))):
        makers = (
            agreement.selected_model,
            errors.error_histograms,
            ranking.frm_tables,
            taylor.taylor_diagram,
        )
        figures = figures_of(trees, *makers)
        assert [fault for drawn in figures for fault in layout_faults(drawn)] == []
        first, panels, *_ = figures
        with drawing():
            files = {name: render(first.figure, name) for name in ("svg", "tiff", "eps")}
    assert first.figure.axes[0].xaxis.label.get_fontsize() == pytest.approx(9)
    assert b"DejaVu Serif" in files["svg"] and b"#000080" in files["svg"]
    assert not re.search(b"Predictions of|Used for choosing", files["svg"])
    assert b"Synthetic data" in files["svg"] and "Used for choosing" in first.caption
    tiff = Image.open(io.BytesIO(files["tiff"]))
    assert (tiff.width, tiff.mode, tiff.info["dpi"]) == (600, "RGB", (150, 150))
    assert files["eps"].startswith(b"%!PS-Adobe-3.0 EPSF")
    assert [axes.get_title("left")[:3] for axes in panels.figure.axes] == ["(a)", "(b)", "(c)"]


@pytest.mark.parametrize(
    ("assignment", "words"),
    [
        ("seed=1", "only the keys of report"),
        ("report.colours=bleu", "not a colour"),
        ("report.fnt=A", "font"),
    ],
)
def test_a_wrong_setting_is_named(assignment, words):
    with pytest.raises(UserError, match=words):
        changed_report(ReportSettings(), [assignment])


def test_only_markers_that_hide_each_other_are_enlarged():
    sds = np.array([1.0, 1.01, 0.6, 0.3, 0.3])
    piled = taylor._piled_up(sds, np.array([0.95, 0.951, 0.8, 0.5, 0.5]), radius=1.3)
    assert list(piled) == [True, True, False, False, False]


def test_evaluate_draws_its_figures_and_spares_a_users_file(trees, tmp_path):
    lab_table(15, seed=5).to_csv(tmp_path / "new.csv", index=False)
    words = ("evaluate", trees.path, "new.csv", "--figures", "drawn", "--format", "svg")
    done = command(*words, cwd=tmp_path)
    rmse = float(dict(zip(*(line.split(",") for line in done.stdout.splitlines()), strict=True))["rmse"])
    assert len(list(tmp_path.glob("drawn/validation_*.svg"))) == 4
    first = tmp_path / "drawn" / "validation_measured_predicted.svg"
    assert f"RMSE (kPa) {rmse:.3g}" in figure_text(first)
    first.write_text("mine")
    assert command(*words, cwd=tmp_path).returncode != 0
    assert first.read_text() == "mine"
