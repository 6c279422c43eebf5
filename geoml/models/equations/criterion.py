"""What makes one equation better than another, and which are not fit to print at all."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints, Mask
from geoml.models.equations.features import Library
from geoml.models.equations.fitting import Fits, Rows
from geoml.models.equations.form import Directions
from geoml.models.equations.inputs import PROBES_AN_END

EXACT = 1e-14  # of the target's variance: what is left below this is rounding
_ROUNDING = 1e-6  # of the target's SD: an exact law may lie so far below a result of 0
FLOOR_SIZE = 2  # of `max` and `0`
# Prices in deviance. `strictness` multiplies the first two.
_PRICE_OF_SIZE = 0.1
_PRICE_OF_INPUT = 0.6  # times ln(columns)
_PRICE_OF_ABSURDITY = 6.0
_FEW_COLUMNS = 10  # beyond these, an input also pays what the luckiest of the further ones would gain
# What a reader would query must take about this share off the squared error, however many rows there are.
_SHARE_FOR_REVERSAL = 0.03
_SHARE_FOR_PATCH = 0.2  # a law such as (stress - u)*tan(phi) does so with ease
_SHARE_FOR_SIZE = 0.003  # only while searching, when room is scarce
_MOST_SWING = 3.0  # a term whose SD is more times the target's is there to cancel another
# How far a probe's prediction may lie beyond the results, in multiples of their range. A law for a
# positive quantity may well climb fast, but none plunges.
_FARTHEST_ABOVE = 5.0
_FARTHEST_BELOW = 0.75  # times `strictness`, up to the next
_EVER_BELOW = 3.0
_LARGEST_LOG = 500  # floats end near exp(700)


class Scores(NamedTuple):
    """Of each form in a batch. One that is not admitted has infinite scores."""

    size: Ints
    error: Floats  # the mean squared left-out residual
    score: Floats
    searching_score: Floats


@dataclass(frozen=True)
class Criterion:
    """score = units * ln(error) + the price of the size, of each input and of each flaw. Less is better."""

    library: Library
    rows: Rows
    max_size: int
    max_inputs: int
    log: bool
    units: float  # the number of independent rows that the sample is worth
    strictness: float = 1.0
    may_be_law: bool = False  # the fit is so close that what is left is scatter
    for_print: bool = True  # or else reversals and patches are free

    def assess(self, fits: Fits) -> Scores:
        inputs = self.library.inputs
        directions = fits.batch.directions(fits.amplitudes, fits.exponents)
        rises, falls, _ = directions
        used = (rises | falls).sum(axis=1)
        error = self._error(fits)
        near, far = self._on_probes(fits)
        on_rows = self.rows.y - fits.residuals / self.rows.root_weights
        size = fits.batch.sizes(self.log) + FLOOR_SIZE * self.needs_floor(np.hstack([on_rows, near]))
        score = self.units * np.log(error) + self._price(size, fits.batch.rarities(), used)
        if not self.may_be_law:  # a true power law can run far
            score += _PRICE_OF_ABSURDITY * self._absurdity(far)
        if self.for_print:
            score += self.units * self._share_for_flaws(fits, directions)
        admitted = np.isfinite(score) & (size <= self.max_size) & (used <= self.max_inputs)
        admitted &= ~(inputs.against_trends(rises, falls) | inputs.against_ties(rises, falls)).any(axis=1)
        admitted &= self.stays_near(near) & self._is_readable(fits)
        score[~admitted] = np.inf
        return Scores(size, error, score, score + _SHARE_FOR_SIZE * self.units * size)

    def promise(self, share_left: Floats, size: Ints, rarity: Ints, inputs: Ints) -> Floats:
        """The change in the searching score from steps that add so much size and rarity, and these inputs."""
        change = np.log(np.maximum(share_left, EXACT)) + _SHARE_FOR_SIZE * size
        return self.units * change + self._price(size, rarity, inputs)

    def stays_near(self, on_probes: Floats) -> Mask:
        y = self.rows.y
        below = min(_FARTHEST_BELOW * self.strictness, _EVER_BELOW)
        above = _FARTHEST_ABOVE
        if self.log or y.min() < 0:
            above = below = below + _FARTHEST_BELOW
        lowest = y.min() - below * np.ptp(y)
        highest = y.max() + above * np.ptp(y)
        return (on_probes.min(axis=-1) >= lowest) & (on_probes.max(axis=-1) <= highest)

    def needs_floor(self, predicted: Floats) -> Mask:
        """Whether the equation must be written max(0, ...), as it goes below 0 and no result does."""
        never_negative = not self.log and self.library.inputs.sample.y.min() >= 0
        return (predicted.min(axis=-1) < -_ROUNDING) & never_negative

    def _error(self, fits: Fits) -> Floats:
        """The mean squared error of a new row, as the left-out and synthetic rows together estimate it."""
        rows = self.rows
        synthetic = fits.residuals[:, rows.measured :]
        squares = rows.measured * self._left_out_error(fits.left_out)
        squares += np.vecdot(synthetic, synthetic) + rows.synthetic_weight * rows.scatter
        return np.maximum(squares / (rows.measured + rows.synthetic_weight), EXACT)

    def _left_out_error(self, left_out: Floats) -> Floats:
        """Few groups are judged as by a random-effects model: G ln(between) + (rows - G) ln(within).

        An input that varies within the groups then keeps the evidence of all its rows.
        """
        rows = self.rows
        if not rows.has_few_blocks:
            return np.vecdot(left_out, left_out) / rows.measured
        means = rows.block_means(left_out)
        share = len(rows.block_sizes) / rows.measured
        within = np.mean((left_out - np.repeat(means, rows.block_sizes, axis=1)) ** 2, axis=1) + EXACT
        between = np.mean(means**2, axis=1) + within * share
        return between**share * within ** (1 - share)

    def _price(self, size: Ints, rarity: Ints, inputs: Ints) -> Floats:
        columns = max(len(self.library.inputs.usable), 2)
        of_input = self.strictness * _PRICE_OF_INPUT * np.log(columns)
        of_input += 2 * max(np.log(columns / _FEW_COLUMNS), 0)
        return _PRICE_OF_SIZE * (self.strictness * size + rarity) + of_input * inputs

    def _share_for_flaws(self, fits: Fits, directions: Directions) -> Floats:
        """An input reverses if it has a peak within one term, or if it only offsets a related input.

        A patch on a misfit is an input that cancels itself in two terms, or a steep factor in one of several
        terms, which only restates a few rows.
        """
        rises, falls, _ = directions
        cancels = directions.cancels
        reverses = (rises & falls & ~cancels) | self.library.inputs.only_offsets(rises, falls)
        places = fits.batch.places
        steep = np.abs(fits.exponents) / self.library.spreads[places] > self.library.steep_from[places]
        patches = cancels.sum(axis=1) + steep.sum(axis=1) * fits.batch.is_sum
        return _SHARE_FOR_REVERSAL * reverses.sum(axis=1) + _SHARE_FOR_PATCH * patches

    def _on_probes(self, fits: Fits) -> list[Floats]:
        """The predictions a little past the inputs' ranges, and those far past them."""
        batch = fits.batch
        probes = slice(self.library.first_probe, None)
        terms = batch.products(probes) * batch.powers(
            fits.exponents, self.library.standard[batch.places, probes]
        )
        return np.hsplit((fits.amplitudes[:, None] @ terms)[:, 0], 2)

    def _absurdity(self, far: Floats) -> Floats:
        """sqrt(1 + d²) - 1 for a prediction d ranges beyond the results, over both ends of each input.

        It is Huber's loss, smoothed: slight for a law that climbs on, but without a ceiling for a blow-up.
        """
        y = self.rows.y
        beyond = (far - far.clip(y.min(), y.max())) / np.ptp(y)
        return (np.hypot(1, beyond) - 1).sum(axis=1) / PROBES_AN_END

    def _is_readable(self, fits: Fits) -> Mask:
        library = self.library
        batch = fits.batch
        # A multiplier that changes its sign would turn the term's other factors round.
        bad_terms = batch.is_product & library.signed[batch.multipliers].any(axis=2)
        swings = (fits.jacobian[:, : bad_terms.shape[1]] / self.rows.root_weights).std(axis=2)
        bad_terms |= np.abs(fits.amplitudes) * swings > _MOST_SWING * self.rows.y.std()
        if self.log:
            bad_terms |= np.abs(fits.amplitudes) * self.rows.unit > _LARGEST_LOG
        # No power such as x^20, nor the coefficient of 1e-400 that exp(b*year) could need.
        b = np.abs(fits.exponents) / library.spreads[batch.places]
        bad_slots = b > library.steepest[batch.places]
        bad_slots |= b * np.abs(library.centres[batch.places]) > _LARGEST_LOG
        return np.hstack([bad_terms, bad_slots]).sum(axis=1) == 0
