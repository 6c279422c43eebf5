"""What a report says of a study that asked for nothing."""

from studies import run_study

from geoml.report import methods
from geoml.report.report_data import ReportData
from geoml.report.tables.optimizers import searches


def test_the_default_models_are_told_in_words_and_have_no_searches(tmp_path):
    report = ReportData(run_study(tmp_path, models="auto", split={"test": 0}))
    models = methods.paragraphs(report)[1]
    assert "a beam search of width 1" in models and "noise that varies with the inputs" in models
    assert "=" not in models
    assert len(report.table("optimizers")) and not list(searches(report))
