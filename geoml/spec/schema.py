"""The one declaration of a spec. Validation, the JSON Schema and the manual's reference come from it."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny, ValidationInfo, model_validator

from geoml.data.settings import DatasetSettings
from geoml.errors import name_hint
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
        hint = name_hint(name, [*optimizers(), *ALGORITHMS])
        raise ValueError(f"{name} is not an optimizer. {hint} If it is a plugin's, {HOW_TO_GIVE}.")
    return ALGORITHMS[name].Settings.model_validate(keys | {"name": name})


def _metric(name: str) -> str:
    if name not in METRICS:
        raise ValueError(f"{name} is not a metric. {name_hint(name, METRICS)}")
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
        description="The share of rows to hold out for testing. Default: every row is tested, in `outer` "
        "folds.",
    )
    validation: float = Field(
        0, ge=0, lt=1, description="The share of rows to hold out for choosing among models."
    )
    folds: Annotated[int, AfterValidator(_folds)] = Field(
        FOLDS,
        ge=0,
        le=MOST_FOLDS,
        description="The number of cross-validation folds in the training rows, or 0 for none.",
    )
    column: str | None = Field(
        None, description="A column that marks each row as `train`, `validation` or `test`."
    )
    outer: Annotated[int | Literal["groups"] | None, BeforeValidator(_outer)] = Field(
        None,
        description="The number of outer folds, each of which is tested by a study of the others. `groups` "
        "leaves out each group in turn. Default: usually 5, without `test` or `column`.",
    )
    repeats: int = Field(
        1, ge=1, le=100, description="How many times to shuffle the outer folds. The scores are averaged."
    )
    keep_replicates: bool = Field(True, description="Keep rows with identical inputs on one side of a split.")


class Range(Settings):
    low: float = Field(description="The least value to try.")
    high: float = Field(description="The greatest value to try.")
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
    kind: str | None = Field(None, description="The kind of model. Default: the entry's label.")
    params: dict[str, Any] = Field({}, description="Parameters with fixed values.")
    grid: OneOrMore[dict[str, Annotated[OneOrMore[Any], Field(min_length=1)]]] = Field(
        (), description="Values to try in every combination. Given a list of grids, each is tried."
    )
    tune: dict[str, Range] = Field(
        {}, description="Ranges for an optimizer to search, such as `{max_depth: [2, 8]}`."
    )
    optimizer: Optimizer | None = Field(
        None, description="An optimizer to use here in place of the top-level one."
    )
    transform: Transform = Field(
        Transform(), description="Transformations of the inputs or the target, for this model only."
    )


class EnsembleSettings(Settings):
    method: Literal["weighted", "mean", "stacking", "none"] = Field(
        "weighted",
        description="A weighted average, a plain average, or a ridge regression on the models' predictions.",
    )
    part: Literal["train", "cv", "validation"] | None = Field(
        None,
        description="The predictions to which the weights are fitted. Default: `cv`, or else `validation`.",
    )
    shrink: float = Field(
        0, ge=0, description="A penalty that evens out the weights on a small table. `models: auto` sets it."
    )
    always: bool = Field(
        True,
        description="Select the ensemble even if a member is clearly better. `models: auto` turns this off.",
    )
    optimizer: Optimizer | None = Field(
        None, description="An optimizer to use here in place of the top-level one."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_method(cls, value: Any) -> Any:
        return {"method": value} if isinstance(value, str) else value


class Ranking(Settings):
    parts: Annotated[OneOrMore[Part], Field(min_length=1), AfterValidator(_distinct)] | None = Field(
        None,
        description="The parts whose scores rank the models. Default: `cv` and `validation`, or else "
        "`train`.",
    )
    metrics: Metrics | None = Field(
        None, description="The metrics that rank the models. Default: the top-level `metrics`."
    )
    tuned: Literal["best", "frm"] | None = Field(
        None,
        description="Whether a tuned entry's winner has the `best` RMSE, or the best rank by `frm`. "
        "Default: `frm` if `parts` or `metrics` is given, otherwise `best`.",
    )


class Spec(Settings):
    name: str = Field(
        "study", min_length=1, description="The name of the run folder. Default: the spec file's name."
    )
    seed: int = Field(0, ge=0, description="The seed of all random numbers, in the split and in the fits.")
    dataset: DatasetSettings = Field(description="The table, and how to read it.")
    split: SplitSettings = Field(
        SplitSettings(), description="Which rows are used for training, validation and testing."
    )
    models: dict[str, Entry] | None = Field(
        None,
        min_length=1,
        description="The models to fit, each under a label. Default: `auto`, a set that suits the table.",
    )
    optimizer: Optimizer = Field(
        "auto",
        validate_default=True,
        description="The optimizer for curves, tuning and the ensemble's weights.",
    )
    ensemble: EnsembleSettings | None = Field(
        None,
        description="How to combine the models into one. Default: `weighted` under `models: auto`, "
        "otherwise `none`.",
    )
    metrics: Metrics = Field(("r2", "rmse", "vaf"), description="The scores to report.")
    ranking: Ranking = Field(Ranking(), description="Which scores rank the models.")
    checks: OneOrMore[Annotated[str, AfterValidator(_check)]] = Field(
        (), description="Conditions that the selected model must meet, such as `test_r2 >= 0.8`."
    )
    analyses: Analyses = Field(
        Analyses(), description="Further studies of the selected model, such as `[ablation, learning_curve]`."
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
        checked = [Check.parse(line).figure for line in self.checks]
        metrics = [figure for figure in checked if figure in METRICS]
        return _distinct((*self.metrics, *self.rated_metrics, *metrics, "rmse", "r2"))
