"""The one declaration of run.json.

A new field takes a default, which says what held in the folders that were written without it.
"""

import json
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from geoml.engine.allocation import Job
from geoml.evaluation.checks import CheckResult
from geoml.runs.checksums import checksum
from geoml.runs.layout import DATA, SPEC

OWN_CHECKSUM = "own_checksum"
# These say how the work went, and are no part of what the run found.
_BOOKKEEPING = ("format", "status", "versions", "checksums", "report", "job", "attempts", "error", "timings")


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class DataInfo(_Section):
    file: str  # the name of the user's table, without its folder
    rows: int
    synthetic: bool
    source: str | None
    target: str
    target_label: str
    unit: str | None
    name_column: str | None
    by: str | None
    text_columns: list[str]  # of data.csv
    sha256: str  # of data.csv
    question: str = ""  # as in "on mixes never tested"; empty where the rows are independent


class KindInfo(_Section):
    title: str
    final: str  # how the delivered model is made: `refit`, or the `average` of the folds' models


class Headline(_Section):
    """The selected model on the cleanest part. A figure that is undefined is None."""

    model: str
    part: str
    rows: int
    used_for_choosing: bool
    rmse: float | None
    rmse_low: float | None
    rmse_high: float | None
    rmse_mean: float | None
    rmse_sd: float | None
    r2: float | None
    r2_mean: float | None
    coverage: float | None
    width: float | None
    baseline_rmse: float | None
    # Given only where the error on `cv` differs from that of the part beyond noise.
    cv_rmse: float | None = None
    cv_rmse_low: float | None = None
    cv_rmse_high: float | None = None
    # What some outer folds selected in its place. Their rows are scored by their own choice.
    other_choices: list[str] = []


class Timings(_Section):
    """Of the last attempt."""

    engine: str
    jobs: int
    study_seconds: float
    fitting_seconds: float
    checkpoint_seconds: float
    cores: int | None = None
    report_seconds: float | None = None


class Update(_Section):
    """One `geoml update`. The scores are on its own tests, out of sample, and None where undefined."""

    run: str  # the name of the folder that it refined
    file: str
    made: str  # ISO 8601, with the time zone
    tests: int
    sites: list[str]  # "" for rows that name none
    rmse_before: float | None
    rmse_after: float | None
    coverage_before: float | None
    coverage_after: float | None


class FolderInfo(_Section):
    """What the run.json of every folder has."""

    format: int
    status: Literal["running", "complete", "interrupted", "failed"]
    name: str
    started: str  # ISO 8601, with the time zone
    versions: dict[str, str]
    notices: list[str]
    checksums: dict[str, str]  # by path within the folder
    report: bool  # whether one was asked for
    job: Job | None
    checks: list[CheckResult] = []  # known once the models are fitted

    @property
    def stamp(self) -> str:
        """Equal for runs of the same spec on the same rows."""
        return self.checksums[SPEC] + self.checksums[DATA]

    def changed(self, **fields: Any) -> Self:
        """A copy with these values, which are checked against their declarations."""
        return self.model_validate(dict(self) | fields)

    def to_bytes(self) -> bytes:
        absent = {name for name in ("error", "headline", "timings") if getattr(self, name, None) is None}
        content = self.model_dump(mode="json", exclude=absent)
        if self.format > 1:
            content[OWN_CHECKSUM] = own_checksum(content)
        return (json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n").encode()


class RunInfo(FolderInfo):
    data: DataInfo
    kinds: dict[str, KindInfo]  # by the entry's label
    optimizers: dict[str, str]  # the title of each that the spec names
    tables: list[str]
    attempts: int
    error: str | None = None

    # Known once the models are fitted.
    parts: dict[str, int] = {}  # the number of rows in each
    choosing_parts: list[str] = []
    headline: Headline | None = None
    timings: Timings | None = None
    updates: list[Update] = []  # the earliest first

    @property
    def best_evidence(self) -> str:
        """The part whose predictions say most of a model's error."""
        return next(part for part in ("cv", "validation", "test", "train") if part in self.parts)


class TargetsInfo(FolderInfo):
    """Of a run of several targets. All else stands in the run.json of each."""

    targets: dict[str, str]  # the folder of each, by its name
    headlines: dict[str, Headline] = {}


def own_checksum(content: dict[str, Any]) -> str:
    """Of what run.json says of the study and its results, however the file is laid out."""
    findings = {key: value for key, value in content.items() if key not in (*_BOOKKEEPING, OWN_CHECKSUM)}
    return checksum(json.dumps(findings, sort_keys=True).encode())


def time_now() -> str:
    """In ISO 8601, with the time zone."""
    return datetime.now().astimezone().isoformat(timespec="seconds")
