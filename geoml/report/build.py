"""Writing a run's report."""

from geoml.runs.folder import Run


def write_report(run: Run, jobs: int) -> list[str]:
    """Returns notices of what could not be made."""
    return ["This version of geoml draws no report."]
