"""What makes one equation better than another, and which are not fit to print at all."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints, Mask
from geoml.models.equations.features import Library
from geoml.models.equations.fitting import Fitted, Rows
from geoml.models.equations.form import features_of, is_sum, rarity_of, size_of
from geoml.models.equations.inputs import breaks_rules

# Prices in deviance, which `strictness` multiplies.
_PRICE_OF_SIZE = 0.25
_PRICE_OF_INPUT = 0.6  # times ln(columns)
_FEW_COLUMNS = 10  # beyond these, an input also pays what the luckiest of the further ones would gain
# Room is scarce, so while searching each unit of size must also take this share off the squared error.
_THRIFT = 0.005
EXACT = 1e-14  # of the target's variance: what is left below this is rounding
_REVERSAL = 16  # the size that is charged for an input that acts both ways, or only offsets another
# What looks like a patch on a misfit costs this much for each unit, so it must take about a fifth off the
# squared error. A law such as (stress - u)*tan(phi) does so with ease.
_PRICE_OF_PATCH = 0.25
_MOST_SWING = 3.0  # a term whose SD is more times the target's is there to cancel another
# How far a probe's prediction may lie beyond the results, in multiples of their range. A law for a
# positive quantity may well climb fast, but none plunges.
_FARTHEST_ABOVE = 5.0
_FARTHEST_BELOW = 0.75
_LARGEST_LOG = 500  # floats end near exp(700)


class Found(NamedTuple):
    fitted: Fitted
    size: int
    error: float  # the mean squared left-out residual
    score: float
    searching_score: float


@dataclass(frozen=True)
class Criterion:
    """score = units * ln(error) + the price of the size, of each input and of any patch. Less is better."""

    library: Library
    rows: Rows
    max_size: int
    max_inputs: int
    log: bool
    units: float  # the number of independent rows that the sample is worth
    strictness: float = 1.0
    patch_price: float = _PRICE_OF_PATCH

    def assess(self, fitted: Fitted) -> Found:
        library = self.library
        size = size_of(fitted.draft, library, self.log)
        rarity = rarity_of(fitted.draft, library)
        rises = self._rises(fitted)
        both_ways = (rises > 0).any(axis=0) & (rises < 0).any(axis=0)
        rarity += _REVERSAL * int(np.sum(both_ways | library.inputs.only_offsets(rises)))
        error = max(float(fitted.left_out @ fitted.left_out) / len(fitted.left_out), EXACT)
        score = self._deviance(fitted.left_out, error) + self._price(size, rarity, self._count_inputs(fitted))
        patches = self._count_steep(fitted) + sum(
            self._cancels(fitted, at) for at in np.flatnonzero(both_ways)
        )
        score += self.patch_price * self.units * patches
        return Found(fitted, size, error, float(score), float(score + self._thrift(size + rarity)))

    def promise(self, share_left: Floats, size: Ints, rarity: Ints, inputs: Floats) -> Floats:
        """The change in the searching score from steps that add so much size and rarity, and these inputs."""
        gain = self.units * np.log(np.maximum(share_left, EXACT))
        return gain + self._price(size, rarity, inputs) + self._thrift(size + rarity)

    def goes_against_trends(self, effects: Floats) -> Mask:
        """For each feature, whether an effect of this sign is the reverse of a declared trend."""
        wanted = self.library.directions * self.library.inputs.trends
        return ((effects > 0) & (wanted < 0).any(axis=1)) | ((effects < 0) & (wanted > 0).any(axis=1))

    def admits(self, found: Found) -> bool:
        fitted = found.fitted
        if found.size > self.max_size or self._count_inputs(fitted) > self.max_inputs:
            return False
        return self._has_clear_directions(fitted) and self._is_tame(fitted) and self._can_be_written(fitted)

    def _deviance(self, left_out: Floats, error: float) -> float:
        """Few groups are judged as by a random-effects model: G ln(between) + (rows - G) ln(within).

        An input that varies within the groups then keeps the evidence of all its rows.
        """
        if not self.rows.has_few_blocks:
            return float(self.units * np.log(error))
        means = self.rows.block_means(left_out)
        within = max(float(np.mean((left_out - np.repeat(means, self.rows.block_sizes)) ** 2)), EXACT)
        between = np.mean(means**2) + within * len(means) / len(left_out)
        return float(len(means) * np.log(between) + (len(left_out) - len(means)) * np.log(within))

    def _price(self, size: Ints | int, rarity: Ints | int, inputs: Floats | int) -> Floats:
        columns = max(len(self.library.inputs.usable), 2)
        of_input = self.strictness * _PRICE_OF_INPUT * np.log(columns)
        of_input += 2 * max(np.log(columns / _FEW_COLUMNS), 0)
        return _PRICE_OF_SIZE * (self.strictness * size + rarity) + of_input * inputs

    def _thrift(self, size: Ints | int) -> Floats | float:
        return _THRIFT * self.units * size

    def _count_inputs(self, fitted: Fitted) -> int:
        features = self.library.features
        return len({column for place in features_of(fitted.draft) for column in features[place].columns})

    def _rises(self, fitted: Fitted) -> Floats:
        """A row for each factor: positive for a column with which it raises the prediction."""
        effects: list[float] = []
        for (term, exponents), amplitude in zip(
            fitted.draft.items(), fitted.amplitudes.tolist(), strict=True
        ):
            effects += [amplitude] * len(term.multipliers) + [amplitude * b for b in exponents]
        return self.library.directions[list(features_of(fitted.draft))] * np.array(effects)[:, None]

    def _has_clear_directions(self, fitted: Fitted) -> bool:
        """Whether each factor acts in one direction throughout, and none breaks a trend or a tie."""
        inputs = self.library.inputs
        for term in fitted.draft:
            # A multiplier that changes its sign would turn the term's other factors round.
            if term.is_product and any(self.library.signed[at] for at in term.multipliers):
                return False
        return not len(breaks_rules(self._rises(fitted), inputs.trends, inputs.ties))

    def _count_steep(self, fitted: Fitted) -> int:
        """A lone term answers for every row. One of several, if steep, only restates a few."""
        if not is_sum(fitted.draft):
            return 0
        return sum(
            abs(b) / self.library.spreads[at] > self.library.steep_from(at)
            for term, exponents in fitted.draft.items()
            for at, b in zip(term.exponents, exponents, strict=True)
        )

    def _cancels(self, fitted: Fitted, column: np.intp) -> bool:
        """Of an input that acts both ways: within one term it makes a peak, and in two it cancels."""
        reads = self.library.reads[:, column]
        return sum(bool(reads[[*term.multipliers, *term.exponents]].any()) for term in fitted.draft) > 1

    def _is_tame(self, fitted: Fitted) -> bool:
        library = self.library
        y = self.rows.y
        terms = fitted.amplitudes[:, None] * fitted.jacobian[: len(fitted.draft)] / self.rows.root_weights
        if terms.std(axis=1).max() > _MOST_SWING * y.std():
            return False
        predicted = np.zeros(library.on_probes.shape[1])
        for (term, exponents), value in zip(fitted.draft.items(), fitted.amplitudes, strict=True):
            for at in term.multipliers:
                value = value * library.on_probes[at] / library.magnitudes[at]
            for at, b in zip(term.exponents, exponents, strict=True):
                value = value * np.exp(
                    b * (library.on_probes[at] - library.centres[at]) / library.spreads[at]
                )
            predicted += value
        return self.stays_near(predicted, y)

    def _can_be_written(self, fitted: Fitted) -> bool:
        """Without a power such as x^20, or the coefficient of 1e-400 that exp(b*year) could need."""
        library = self.library
        for (term, exponents), amplitude in zip(fitted.draft.items(), fitted.amplitudes, strict=True):
            if self.log and abs(amplitude * self.rows.unit) > _LARGEST_LOG:
                return False
            for at, standard in zip(term.exponents, exponents, strict=True):
                b = abs(standard) / library.spreads[at]
                if b * abs(library.centres[at]) > _LARGEST_LOG or b > library.steepest(at):
                    return False
        return True

    def stays_near(self, on_probes: Floats, y: Floats) -> bool:
        below = _FARTHEST_BELOW * self.strictness
        above = _FARTHEST_ABOVE
        if self.log or y.min() < 0:
            above = below = _FARTHEST_BELOW * (1 + self.strictness)
        return bool(
            y.min() - below * np.ptp(y) <= on_probes.min() and on_probes.max() <= y.max() + above * np.ptp(y)
        )
