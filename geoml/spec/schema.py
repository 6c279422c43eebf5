"""The one declaration of a spec. Validation, the JSON Schema and the manual's reference come from it."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny, ValidationInfo, model_validator

from geoml.data.settings import DatasetSettings
from geoml.errors import suggest
from geoml.evaluation.checks import Check
from geoml.evaluation.metrics import METRICS
from geoml.models.preprocessing import Transform
from geoml.optimizers import ALGORITHMS
from geoml.optimizers.settings import OptimizerSettings
from geoml.plugins.registry import HOW_TO_GIVE, optimizers
from geoml.settings import OneOrMore, Settings
from geoml.spec.analyses import Analyses
from geoml.spec.report import ReportSettings

ENSEMBLE = "ensemble"
BASELINE = "(mean)"
MOST_CANDIDATES = 10_000
FOLDS = 5
MOST_FOLDS = 1000
TUNING_EVALUATIONS = 60
SAVED = "saved"  # the context in which a finished run's spec is read: its plugins need not be there

Part = Literal["train", "cv", "validation", "test"]


def _optimizer(value: Any, info: ValidationInfo) -> Any:
    """Validate against the keys of the algorithm that is named."""
    keys = {"name": value} if isinstance(value, str) else value
    if not isinstance(keys, dict):
        return keys
    name = str(keys.get("name", "auto"))
    if name not in ALGORITHMS and info.context != SAVED and name not in optimizers():
        hint = suggest(name, [*optimizers(), *ALGORITHMS])
        raise ValueError(f"{name} is not an optimizer. {hint} If it is a plugin's, {HOW_TO_GIVE}.")
    return ALGORITHMS[name].Settings.model_validate(keys | {"name": name})


def _metric(name: str) -> str:
    if name not in METRICS:
        raise ValueError(f"{name} is not a metric. {suggest(name, METRICS)}")
    return name


def _check(line: str) -> str:
    Check.parse(line)
    return line


def _outer(value: Any) -> Any:
    if value not in (None, "groups") and not (str(value).isdecimal() and 2 <= int(value) <= MOST_FOLDS):
        raise ValueError(f"{value} is neither a number of folds, from 2 to {MOST_FOLDS}, nor `groups`")
    return value


def _folds(count: int) -> int:
    if count == 1:
        raise ValueError("one fold holds nothing out. Use 2 or more, or 0 for none")
    return count


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


Optimizer = Annotated[SerializeAsAny[OptimizerSettings], BeforeValidator(_optimizer)]
Metrics = Annotated[
    OneOrMore[Annotated[str, AfterValidator(_metric)]], Field(min_length=1), AfterValidator(_distinct)
]


class SplitSettings(Settings):
    test: float | None = Field(
        None,
        ge=0,
        lt=1,
        description="The share of rows held out to test on. Default: every row is tested, in `outer` folds.",
    )
    validation: float = Field(0, ge=0, lt=1, description="The share of rows held out to choose on.")
    folds: Annotated[int, AfterValidator(_folds)] = Field(
        FOLDS, ge=0, le=MOST_FOLDS, description="Cross-validation folds inside the training part; 0 for none."
    )
    column: str | None = Field(None, description="Instead of shares: a column of train, validation or test.")
    outer: Annotated[int | Literal["groups"] | None, BeforeValidator(_outer)] = Field(
        None, description="Instead of `test`: run the study in each of these folds, or without each group."
    )
    repeats: int = Field(
        1, ge=1, le=100, description="Shuffles of the outer folds, whose scores are averaged."
    )
    keep_replicates: bool = Field(True, description="Keep rows with identical inputs on one side of a split.")


class Range(Settings):
    low: float = Field(description="The least value to try.")
    high: float = Field(description="The greatest.")
    log: bool = Field(False, description="Search on a logarithmic scale.")

    @model_validator(mode="before")
    @classmethod
    def _from_pair(cls, value: Any) -> Any:
        if isinstance(value, dict | Range):
            return value
        if not isinstance(value, list | tuple) or len(value) != 2:
            raise ValueError("a range is [low, high] or {low: 0.01, high: 10, log: true}")
        if any(isinstance(end, list | dict) for end in value):
            raise ValueError("a range is two numbers. To choose among lists, such as layers, use grid")
        return {"low": value[0], "high": value[1]}

    @model_validator(mode="after")
    def _ordered(self) -> "Range":
        if self.low >= self.high:
            raise ValueError("low must be below high")
        if self.log and self.low <= 0:
            raise ValueError("a logarithmic range must start above 0")
        return self


class Entry(Settings):
    kind: str | None = Field(None, description="The model kind. Default: the entry's label.")
    params: dict[str, Any] = Field({}, description="Parameters that every candidate has.")
    grid: OneOrMore[dict[str, Annotated[OneOrMore[Any], Field(min_length=1)]]] = Field(
        (), description="Values to try, in every combination. A list of grids is their union."
    )
    tune: dict[str, Range] = Field(
        {}, description="Ranges for an optimizer to search, on out-of-sample RMSE."
    )
    optimizer: Optimizer | None = Field(None, description="Replaces the top-level optimizer, whole.")
    transform: Transform = Field(Transform(), description="Transforms, fitted inside each fold.")


class EnsembleSettings(Settings):
    method: Literal["weighted", "mean", "stacking", "none"] = Field(
        "weighted", description="Convex weights, a plain mean, or a ridge regression."
    )
    part: Literal["train", "cv", "validation"] | None = Field(
        None, description="The predictions that weights are fitted on. Default: `cv`, or else `validation`."
    )
    shrink: float = Field(
        0, ge=0, description="Draws weights together on small tables. `models: auto` sets it."
    )
    always: bool = Field(
        True, description="Select it even if a member is clearly better. `models: auto` turns this off."
    )
    optimizer: Optimizer | None = Field(None, description="Replaces the top-level optimizer, whole.")

    @model_validator(mode="before")
    @classmethod
    def _from_method(cls, value: Any) -> Any:
        return {"method": value} if isinstance(value, str) else value


class Ranking(Settings):
    parts: Annotated[OneOrMore[Part], Field(min_length=1), AfterValidator(_distinct)] | None = Field(
        None, description="The parts that FRM rates. Default: `cv` and `validation`, or `train` without them."
    )
    metrics: Metrics | None = Field(
        None, description="The metrics that FRM rates. Default: all of `metrics`."
    )
    tuned: Literal["best", "frm"] | None = Field(
        None,
        description="What a tuned entry delivers: its optimizer's `best` point, or the winner by `frm`. "
        "Default: `frm` if `parts` or `metrics` is given.",
    )


class Spec(Settings):
    name: str = Field("study", min_length=1, description="Names the run folder. Default: the file's stem.")
    seed: int = Field(0, ge=0, description="Fixes the split and every fit.")
    dataset: DatasetSettings = Field(description="The table.")
    split: SplitSettings = Field(SplitSettings(), description="Which rows train, validate and test.")
    models: dict[str, Entry] | None = Field(
        None, min_length=1, description="Entries by label, or `auto` for a portfolio that suits the table."
    )
    optimizer: Optimizer = Field(
        "auto", validate_default=True, description="For curves, tuning and ensemble weights."
    )
    ensemble: EnsembleSettings | None = Field(
        None, description="Blends the winners. Default: none, but `weighted` under `models: auto`."
    )
    metrics: Metrics = Field(("r2", "rmse", "vaf"), description="What is reported, and by default rated.")
    ranking: Ranking = Field(Ranking(), description="What FRM rates.")
    checks: OneOrMore[Annotated[str, AfterValidator(_check)]] = Field(
        (), description="Conditions on the selected model's leaderboard row. A failure exits with 3."
    )
    analyses: Analyses = Field(
        Analyses(), description="Further studies of the selected model: `[ablation, learning_curve]`."
    )
    report: ReportSettings = Field(ReportSettings(), description="How the figures look.")

    @property
    def entries(self) -> dict[str, Entry]:
        return self.models or {}

    @property
    def blend(self) -> EnsembleSettings | None:
        return self.ensemble if self.ensemble and self.ensemble.method != "none" else None

    @property
    def rated_metrics(self) -> tuple[str, ...]:
        return self.ranking.metrics or self.metrics

    @property
    def quoted_r2(self) -> str:
        """What stands beside the RMSE: the squared correlation, if that is the only R² asked for."""
        return "pearson_r2" if "pearson_r2" in self.metrics and "r2" not in self.metrics else "r2"

    @property
    def scored_metrics(self) -> tuple[str, ...]:
        """Those asked for, those that checks read, and the two of the closing line."""
        checked = [figure_of(Check.parse(line).column) for line in self.checks]
        metrics = [figure for figure in checked if figure in METRICS]
        return _distinct((*self.metrics, *self.rated_metrics, *metrics, "rmse", "r2"))


def figure_of(column: str) -> str:
    """`rmse` from the leaderboard's `test_rmse` or `test_rmse_high`."""
    figure = column.partition("_")[2]
    stem, _, suffix = figure.rpartition("_")
    return stem if suffix in ("low", "high", "mean", "sd") else figure
