"""A methods section that says what this run did, and nothing that it did not."""

from collections.abc import Iterator
from importlib.resources import files

from geoml.report.methods import analyses, data, models
from geoml.report.report_data import ReportData
from geoml.wording import joined


def paragraphs(report: ReportData) -> list[str]:
    topics = (
        data.table_and_split,
        models.models_compared,
        models.ensemble,
        analyses.uncertainty,
        analyses.sites_and_blanks,
        analyses.inputs,
        analyses.fitted_again,
        _software,
    )
    texts = [" ".join(topic(report)) for topic in topics]
    return [text for text in texts if text]


def _software(report: ReportData) -> Iterator[str]:
    versions = dict(report.info.versions)
    own = versions.pop("geoml")
    others = joined(f"{name} {version}" for name, version in versions.items())
    yield f"The study ran in geoml {own} with seed {report.spec.seed}, on {others}."
    yield f"Its spec.yaml holds every setting, and the SHA-256 of its data.csv is {report.info.data.sha256}."


def references(texts: list[str]) -> list[str]:
    """The works that these paragraphs cite."""
    known = (files("geoml.report") / "assets" / "references.txt").read_text(encoding="utf-8")
    entries = (line.split(" | ") for line in known.splitlines())
    return [reference for citation, reference in entries if any(citation in text for text in texts)]
