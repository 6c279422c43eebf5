"""What a model kind is given, what it returns, and what it tells the planner."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, TypeVar

from geoml.arrays import Floats, Ints, Mask, sample_rows
from geoml.columns import Column
from geoml.errors import FitError
from geoml.evaluation.linearised import LinearisedFit
from geoml.optimizers.record import SearchRecord
from geoml.optimizers.settings import OptimizerSettings
from geoml.predictors.base import Predictor
from geoml.records import Record
from geoml.settings import Settings

P = TypeVar("P", bound=Settings)
Row = dict[str, Any]  # of a table in the run folder


@dataclass(frozen=True)
class Shape:
    """The size of the training part, with a column for each category."""

    rows: int
    columns: int


@dataclass(frozen=True)
class Sample:
    """The rows of one fit, imputed, encoded and transformed: every value is a finite number."""

    X: Floats
    y: Floats
    names: tuple[str, ...]  # the input that each column of X comes from
    levels: tuple[str | None, ...]  # the category that it indicates; None for a number
    target: str
    blocks: Ints  # rows with one value are replicates or one group, and stay on one side of any split
    grouped: bool  # the spec names groups, so the block is the unit of every statement of uncertainty
    rows: Ints  # each row's number in the user's file, for messages
    whole: bool  # the whole training part, not a fold of it
    seed: int
    optimizer: OptimizerSettings
    log: bool = False  # errors count on the logarithm of the target
    # For each column: +1 if a prediction may never fall as it rises, -1 if never rise, else 0. Empty without
    # any trend. Every transform of an input or of the target rises, so the signs hold for X and y as given.
    trends: tuple[int, ...] = ()
    blank: Mask | None = None  # the cells of X that were filled in

    def draw(self, max_rows: int) -> tuple[Ints, tuple[str, ...]]:
        """The positions of that many rows at most, and a notice if that leaves some out."""
        count = len(self.y)
        notice = f"fitted on {max_rows:,} of {count:,} rows. Raise max_rows to use more."
        notices = (notice,) if count > max_rows else ()
        return sample_rows(count, max_rows, self.seed), notices


@dataclass(frozen=True, eq=False)
class Alternative(Record, tag="alternative"):
    """The best equation of one size that a search found."""

    size: int
    predictor: Predictor


@dataclass(frozen=True, eq=False)
class Fit(Record, tag="fit"):
    """One fitted candidate. The fields from `notices` to `linearised` are read only where `Sample.whole`."""

    predictor: Predictor
    parameters: float  # how many were fitted; fewer wins a tie
    notices: tuple[str, ...] = ()
    searches: tuple[SearchRecord, ...] = ()
    # Rows for tables/<key>.csv; the study puts `model` and `candidate` in front.
    tables: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    # Each row predicted without its block, where that is cheap. Calibrates intervals when there are no folds.
    left_out: Floats | None = None
    # Of a formula: the covariance behind its standard errors, its bands and its bounds from few rows.
    linearised: LinearisedFit | None = None
    alternatives: tuple[Alternative, ...] = ()  # the smallest first
    chosen_inputs: tuple[str, ...] = ()  # of a kind that chooses among them


class Kind(Generic[P]):
    """A model kind. The simplest sets `Params` and `title`, and writes `fit_one` and `seconds`."""

    Params: type[P]
    title: ClassVar[str]  # as a methods paragraph names it: "random forest (Breiman 2001)"
    # The delivered model is a fit on the whole training part, or the average of the fold models.
    final: ClassVar[Literal["refit", "average"]] = "refit"
    # A kind that writes an equation takes none: it gets the target in its own units, on any scale.
    takes_transform: ClassVar[bool] = True
    trained_as_written: ClassVar[bool] = False  # its `train` scores are those of its printed formula
    log_defaults: ClassVar[Mapping[str, Any]] = {}  # the parameters whose default differs under `scale: log`
    # Slow imports that `fit` makes. Made once before workers are forked, they serve them all.
    libraries: ClassVar[tuple[str, ...]] = ()
    obeys_trends: ClassVar[bool] = False  # every fit keeps to `Sample.trends`; the others are refused
    least_rows: ClassVar[int] = 8  # in the training part

    def share_key(self, params: P, shape: Shape) -> Hashable:
        """Candidates with equal keys go to one call of `fit`. The key's `repr` seeds that call."""
        return params.model_dump_json()

    def batches_folds(self, shape: Shape) -> bool:
        """Whether `fit` gains from getting every fold at once."""
        return False

    def seconds(self, group: Sequence[P], shape: Shape) -> float:
        """A rough time for fitting `group` on one sample, to put the longest fits first."""
        raise NotImplementedError

    def search_seconds(self, group: Sequence[P], shape: Shape, optimizer: OptimizerSettings) -> float:
        """What the entry's optimizer adds to `seconds`, in a kind that fits with it."""
        return 0.0

    def columns_named(self, params: P) -> set[str]:
        """Names that may be columns; if they are, the table keeps them as inputs."""
        return set()

    def problems(self, params: P, inputs: Sequence[Column], target: Column) -> list[str]:
        """Mistakes in the spec that show only beside the table. Any of them stops the run before it fits."""
        return []

    def fit_one(self, params: P, sample: Sample) -> Fit:
        raise NotImplementedError

    def fit(self, group: Sequence[P], samples: Sequence[Sample]) -> list[list[Fit | FitError]]:
        """A result for each candidate (outer list) on each sample. Raising fails them all."""
        return [[attempt(self.fit_one, params, sample) for sample in samples] for params in group]


def attempt(fit_one: Callable[[P, Sample], Fit], params: P, sample: Sample) -> Fit | FitError:
    try:
        return fit_one(params, sample)
    except FitError as error:
        return error
