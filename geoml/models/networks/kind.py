"""What `mlp`, `gff` and `br` share: their keys, scaling, and the way into training."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self, TypeVar

import numpy as np
from pydantic import Field, model_validator

from geoml.arrays import Floats, Ints, Mask
from geoml.columns import Column
from geoml.errors import FitError
from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.models.networks.batch import Batch
from geoml.models.networks.stopping import EarlyStop, StoppingRule
from geoml.predictors.network import Architecture, Network
from geoml.settings import OneOrMore, Settings

# Each step factors a matrix of up to this many rows and columns.
_MOST_WEIGHTS = 5000
_HELD_SHARE = 0.15
# Above this many rows the time goes into BLAS, not Python, and folds are better shared among workers.
_MOST_ROWS_BATCHED = 200
_MOST_IN_A_BATCH = 12
_SECONDS_AN_EPOCH = 5e-5
_SECONDS_A_DERIVATIVE = 1.5e-9
_SECONDS_A_PRODUCT = 2e-11


class NetworkParams(Settings):
    hidden: OneOrMore[Annotated[int, Field(ge=1, le=500)]] = Field(
        (8,), max_length=10, description="The number of nodes in each hidden layer."
    )
    transfer: OneOrMore[Literal["tansig", "logsig", "radbas", "purelin"]] = Field(
        ("tansig",),
        min_length=1,
        description="The activation function: one for all hidden layers, or one for each and optionally one"
        " for the output.",
    )
    epochs: int = Field(1000, ge=1, le=100_000, description="The most training steps.")
    patience: int = Field(
        6,
        ge=0,
        description="Stop after this many steps without improvement on the rows held aside. 0 turns early "
        "stopping off.",
    )

    @model_validator(mode="after")
    def _a_transfer_for_each_layer(self) -> Self:
        layers = len(self.hidden)
        if len(self.transfer) not in (1, layers, layers + 1):
            raise ValueError(
                f"transfer has {len(self.transfer)} names, but hidden is {list(self.hidden)}. "
                "Give one name, or one for each hidden layer and optionally one more for the output"
            )
        return self

    def transfers(self) -> tuple[str, ...]:
        """One for every layer, the output last."""
        layers = len(self.hidden)
        names = self.transfer
        if len(names) == 1:
            names *= layers
        return (*names, "purelin")[: layers + 1]


N = TypeVar("N", bound=NetworkParams)


class NetworkKind(Kind[N]):
    """Stopped early, unless a subclass has another `regularize`."""

    cascade: ClassVar[bool] = False
    final = "average"
    libraries = ("scipy.linalg",)
    usual_epochs: ClassVar[int] = 20

    def architecture(self, params: N, columns: int) -> Architecture:
        return Architecture(columns, params.hidden, params.transfers(), self.cascade)

    def share_key(self, params: N, shape: Shape) -> Hashable:
        return params.hidden, params.transfers(), params.epochs, params.patience

    def batches_folds(self, shape: Shape) -> bool:
        return shape.rows <= _MOST_ROWS_BATCHED

    def seconds(self, group: Sequence[N], shape: Shape) -> float:
        params = group[0]
        small, large = sorted([self.architecture(params, shape.columns).size, shape.rows])
        epochs = params.epochs
        if params.patience:
            epochs = min(epochs, self.usual_epochs)
        jacobian = _SECONDS_A_DERIVATIVE * small * large
        solving = _SECONDS_A_PRODUCT * small**2 * (small + large)
        return epochs * (_SECONDS_AN_EPOCH + jacobian + solving)

    def problems(self, params: N, inputs: Sequence[Column], target: Column) -> list[str]:
        columns = sum(1 if column.levels is None else len(column.levels) for column in inputs)
        return _too_large(self.architecture(params, columns))

    def fit(self, group: Sequence[N], samples: Sequence[Sample]) -> list[list[Fit | FitError]]:
        fits: dict[int, Fit] = {}
        # A fold that lacks a category has fewer columns, and so another architecture.
        for columns in {sample.X.shape[1] for sample in samples}:
            alike = [index for index, sample in enumerate(samples) if sample.X.shape[1] == columns]
            for start in range(0, len(alike), _MOST_IN_A_BATCH):
                batch = alike[start : start + _MOST_IN_A_BATCH]
                fits.update(zip(batch, self._fit_batch(group[0], [samples[i] for i in batch]), strict=True))
        return [[fits[index] for index in range(len(samples))] for _ in group]

    def regularize(
        self, params: N, start: Network, blocks: Ints, X: Floats, y: Floats, rng: np.random.Generator
    ) -> tuple[StoppingRule, Mask]:
        """The rule that trains `start` on these scaled rows, and which of them it is fitted to."""
        if not params.patience or len(y) < 2:
            return StoppingRule(start.weights), np.ones(len(y), dtype=bool)
        held = hold_aside(blocks, rng)
        held_rows = Batch.stack([(X[held], y[held])])
        return EarlyStop(start.weights, start.wiring, held_rows, params.patience), ~held

    def _fit_batch(self, params: N, samples: Sequence[Sample]) -> list[Fit]:
        from geoml.models.networks.training import nguyen_widrow, train  # imports scipy

        architecture = self.architecture(params, samples[0].X.shape[1])
        problems = _too_large(architecture)
        if problems:
            raise FitError(*problems)
        starts = []
        rules = []
        tables = []
        for sample in samples:
            rng = np.random.default_rng(sample.seed)
            start, X, y = _scale(architecture, nguyen_widrow(architecture, rng), sample)
            rule, fitted = self.regularize(params, start, sample.blocks, X, y, rng)
            starts.append(start)
            rules.append(rule)
            tables.append((X[fitted], y[fitted]))
        train(
            architecture,
            np.array([start.weights for start in starts]),
            Batch.stack(tables),
            rules,
            params.epochs,
        )
        return [
            Fit(replace(start, weights=rule.weights.copy()), architecture.size)
            for start, rule in zip(starts, rules, strict=True)
        ]


def _too_large(architecture: Architecture) -> list[str]:
    if architecture.size <= _MOST_WEIGHTS:
        return []
    return [
        f"hidden: {list(architecture.hidden)} on {architecture.inputs} input columns "
        f"makes {architecture.size:,} weights, and the limit is {_MOST_WEIGHTS:,}. "
        "Use fewer nodes or fewer inputs."
    ]


def _scale(architecture: Architecture, weights: Floats, sample: Sample) -> tuple[Network, Floats, Floats]:
    """A network with the sample's min-max scaling, and the rows scaled. Constant inputs have no effect."""
    x_span = np.ptp(sample.X, axis=0)
    x_middle = sample.X.min(axis=0) + x_span / 2
    x_gain = 2 / np.where(x_span > 0, x_span, np.inf)
    output = architecture.layers[-1].transfer
    y_unit = float(np.ptp(sample.y)) / (output.high - output.low)
    y_zero = float(sample.y.min()) - output.low * y_unit
    network = Network(architecture, weights, x_middle, x_gain, y_zero, y_unit)
    return network, (sample.X - x_middle) * x_gain, (sample.y - y_zero) / (y_unit or 1)


def hold_aside(blocks: Ints, rng: np.random.Generator) -> Mask:
    """Whole blocks that come to about 15 % of the rows; single rows if all are one block."""
    _, block_of, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        block_of = np.arange(len(blocks))
        sizes = np.ones(len(blocks), dtype=np.intp)
    order = rng.permutation(np.flatnonzero(2 * sizes <= len(blocks)))  # never a block of most of the rows
    count = 1 + np.argmin(np.abs(np.cumsum(sizes[order]) - _HELD_SHARE * len(blocks)))
    return np.isin(block_of, order[:count])
