"""How a model's errors at one site hang together, so that a few tests there correct it.

The errors are a Gaussian process (Rasmussen and Williams 2006). Two rows of a site have the covariance

    level level' * (a * straying + b * (layering + (noise + unknown u^2) [same row]))
    straying = offset + slope p p'
    layering = tilt z.z' / d + local exp(-|z - z'| / sqrt d) + (tests + gap u u') [same blanks]

p is the standardised prediction and z holds the d standardised inputs. So a site may lie higher, follow the
model more or less steeply, lean on other inputs, and have layers of its own. u^2 = widening^2 - 1 is what a
row's blanks add: partly the same for all rows of the site that lack those inputs, and partly its own. `level`
is a power of the prediction, for a target whose errors grow with it. The eight variances are fitted to the
sites of the table.

Sites differ in how far they stray and in how much they scatter, so each has its own factors a and b. They are
averaged over a grid, by their posterior. The prior of a has long tails: a site that is far off is believed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints, Mask
from geoml.records import Record

# The prior of the variances, as shares of a complete row's mean squared error at a new site. In their order:
# offset, slope, tilt, local, tests, gap, unknown and noise.
_USUAL_SHARES = np.array([0.3, 0.08, 0.08, 0.25, 0.04, 0.5, 0.5, 0.25])
_SLOPE = 1  # places among them
_UNKNOWN = 6
# The same for a run without sites. Its error is all noise, and a new site is taken to add as much again.
_SHARES_WITHOUT_SITES = np.array([1.0, 0.25, 0.1, 0.25, 0.02, 0.5, 1.0, 1.0])
_PRIOR_SD = 1.5  # of the logarithm of each variance
_REACH = np.array([-8, 4])  # of the search for each, in those SDs
_DRIFT_PRIOR = 20.0  # rows, one SD from the mean of their site, that show no drift
_POWERS = (0.0, 0.5, 1.0)  # of the prediction, for `level`
_LEAST_LEVEL = 0.1  # of the mean prediction
_ROWS_A_PIECE = 16  # a site is fitted in pieces, which keeps the work in proportion to the rows
_PIECES_A_SITE = 3  # at most, so that a large site does not speak for all
_MOST_PIECES = 500
_MOST_STEPS = 20
_TINY = 1e-12

_LN_STRAYING, _LN_SCATTER = (
    grid.ravel() for grid in np.meshgrid(np.arange(-3, 9.1, 0.5), np.arange(-3, 4.1, 0.5))
)
_FACTORS = np.exp(np.column_stack([_LN_STRAYING, _LN_SCATTER]))  # a and b
_NEGLIGIBLE = 1e-12  # a grid point's probability
# ln a follows Student's law on 3 degrees of freedom, and ln b the normal one. Both have this scale.
_FACTOR_SCALE = 0.7
_LN_PRIOR = -2 * np.log1p((_LN_STRAYING / _FACTOR_SCALE) ** 2 / 3) - (_LN_SCATTER / _FACTOR_SCALE) ** 2 / 2


class Samples(NamedTuple):
    """Rows, as the process sees them."""

    scores: Floats  # the standardised inputs, with 0 for a blank: a filled value would only repeat the others
    blank: Mask
    widening: Floats  # for those blanks
    predicted: Floats  # by the model, before any correction

    @property
    def lengths(self) -> Floats:
        """z.z / d."""
        return (self.scores**2).sum(axis=-1) / max(self.scores.shape[-1], 1)

    @property
    def unknown(self) -> Floats:
        """u."""
        return np.sqrt(self.widening**2 - 1)

    def take(self, rows: Ints | Mask) -> "Samples":
        return Samples(self.scores[rows], self.blank[rows], self.widening[rows], self.predicted[rows])


@dataclass(frozen=True, eq=False)
class SiteProcess(Record, tag="site_process"):
    variances: Floats  # in the order of _USUAL_SHARES
    centre: float  # of the predictions
    spread: float
    power: float  # of the prediction, in `level`
    drift: float = 0.0  # the mean error for each SD of the prediction, within a site
    stretch: float = 1.0  # of the standard deviations, so that the intervals hold at the table's own sites

    @property
    def noise(self) -> float:
        return float(self.variances[-1])

    def level(self, rows: Samples) -> Floats:
        if not self.power:
            return np.ones(rows.predicted.shape)
        return np.maximum(rows.predicted / self.centre, _LEAST_LEVEL) ** self.power

    def expected(self, rows: Samples) -> Floats:
        """The mean of the process, before its level."""
        return self.drift * self._standard(rows)

    def terms(self, first: Samples, second: Samples) -> Floats:
        """The six shared terms between each pair of rows, before their variances and levels."""
        width = max(first.scores.shape[-1], 1)
        products = first.scores @ second.scores.swapaxes(-1, -2) / width
        lengths = [rows.lengths for rows in (first, second)]
        distances = np.sqrt(np.maximum(lengths[0][..., None] + lengths[1][..., None, :] - 2 * products, 0))
        signs = [np.where(rows.blank, 1.0, -1.0) for rows in (first, second)]
        same_blanks = signs[0] @ signs[1].swapaxes(-1, -2) == first.blank.shape[-1]
        slope = self._standard(first)[..., None] * self._standard(second)[..., None, :]
        gap = first.unknown[..., None] * second.unknown[..., None, :] * same_blanks
        return np.array([np.ones(products.shape), slope, products, np.exp(-distances), same_blanks, gap])

    def links(self, first: Samples, second: Samples) -> tuple[Floats, Floats]:
        """`straying` and `layering` between each pair of rows."""
        offset, slope, tilt, local, tests, gap = self.variances[:-2, None, None] * self.terms(first, second)
        return offset + slope, tilt + local + tests + gap

    def own_variances(self, rows: Samples) -> tuple[Floats, Floats, Floats]:
        """Each row's `straying` and `layering` with itself, and its noise."""
        offset, slope, tilt, local, tests, gap, unknown, noise = self.variances
        straying = offset + slope * self._standard(rows) ** 2
        layering = tilt * rows.lengths + local + tests + gap * rows.unknown**2
        return straying, layering, noise + unknown * rows.unknown**2

    def given(self, tests: Samples, errors: Floats) -> "SitePosterior":
        """The process at a site with these errors. One eigendecomposition serves every a and b.

        Let S be the straying, and N the layering with the noise. Take U with U'NU = I and U'SU = diag(L).
        Then (a S + b N)^-1 = U (a L + b)^-1 U', which gives the likelihood and the weights of a grid point.
        """
        straying, layering = self.links(tests, tests)
        whitening = np.linalg.inv(np.linalg.cholesky(layering + np.diag(self.own_variances(tests)[-1])))
        eigenvalues, vectors = np.linalg.eigh(whitening @ straying @ whitening.T)
        basis = whitening.T @ vectors
        projected = (errors / self.level(tests) - self.expected(tests)) @ basis
        variances = _FACTORS @ [np.maximum(eigenvalues, 0), np.ones(len(errors))]
        ln_posterior = _LN_PRIOR - (np.log(variances) + projected**2 / variances).sum(axis=1) / 2
        posterior = np.exp(ln_posterior - ln_posterior.max())
        posterior /= posterior.sum()
        likely = posterior > _NEGLIGIBLE
        return SitePosterior(
            self, tests, basis, posterior[likely], _FACTORS[likely], variances[likely], projected
        )

    def _standard(self, rows: Samples) -> Floats:
        return (rows.predicted - self.centre) / self.spread


@dataclass(frozen=True, eq=False)
class SitePosterior:
    """A mixture of the processes at the grid points. With k = a straying + b layering to the tests, each has

    mean = expected + k' U (U'e / D)        variance = its own - sum of (U'k)^2 / D
    """

    process: SiteProcess
    tests: Samples
    basis: Floats  # U
    probabilities: Floats  # of the grid points
    factors: Floats  # their a and b
    eigenvalues: Floats  # D = a L + b, for each grid point
    projected: Floats  # U'e

    def correction(self, rows: Samples) -> Floats:
        from_tests = self._means(self._links(rows)) @ self.probabilities
        return self.process.level(rows) * (self.process.expected(rows) + from_tests)

    def variances(self, rows: Samples) -> tuple[Floats, Floats]:
        """That of the correction, and that of a single result around it."""
        links = self._links(rows)
        straying, layering, noise = self.process.own_variances(rows)
        a, b = self.probabilities @ self.factors
        learning = np.einsum(
            "g,gi,gj,gt->ijt", self.probabilities, self.factors, self.factors, 1 / self.eigenvalues
        )
        learnt = np.einsum("irt,jrt,ijt->r", links, links, learning)
        # The grid points disagree on the correction, and that adds to its variance.
        means = self._means(links)
        disagreement = (means - means @ self.probabilities[:, None]) ** 2 @ self.probabilities
        left = np.maximum(a * straying + b * layering - learnt, 0) + disagreement
        size = (self.process.stretch * self.process.level(rows)) ** 2
        # Tests that agree well are no reason to think that a missing input matters less.
        restored = max(1 - b, 0) * self.process.variances[_UNKNOWN] * rows.unknown**2
        return size * left, size * (b * noise + restored)

    def sd(self, rows: Samples) -> Floats:
        """Of a new result."""
        return np.sqrt(np.add(*self.variances(rows)))

    def _links(self, rows: Samples) -> Floats:
        """U' straying and U' layering, as (2, rows, tests)."""
        return np.array(self.process.links(rows, self.tests)) @ self.basis

    def _means(self, links: Floats) -> Floats:
        """(rows, grid points)."""
        by_part = links @ (self.projected / self.eigenvalues).T
        return np.einsum("irg,gi->rg", by_part, self.factors)


def fit_process(
    rows: Samples, errors: Floats, sites: Sequence[Ints], proportional: bool, monotone: bool
) -> SiteProcess:
    """From out-of-sample errors. `sites` holds the rows of each, and is empty for a run without sites.

    With `proportional`, errors may grow with the prediction, and the most likely power is taken. A
    `monotone` model must keep its declared trends, so its correction does not depend on its prediction.
    """
    if monotone:
        level = rows._replace(predicted=np.zeros(len(errors)))
        process = fit_process(level, errors, sites, proportional=False, monotone=False)
        return replace(
            process, variances=np.where(np.arange(len(_USUAL_SHARES)) == _SLOPE, 0, process.variances)
        )
    centre = float(rows.predicted.mean())
    spread = float(rows.predicted.std()) or 1.0
    powers = _POWERS if proportional and centre > 0 else _POWERS[:1]
    trials = [SiteProcess(_USUAL_SHARES, centre, spread, power) for power in powers]

    def deviance(trial: SiteProcess) -> float:
        return float(
            np.log(np.mean((errors / trial.level(rows)) ** 2) + _TINY) + 2 * np.log(trial.level(rows)).mean()
        )

    process = min(trials, key=deviance)
    levelled = errors / process.level(rows)
    mean_square = float(np.mean((levelled / rows.widening) ** 2)) + _TINY * spread**2
    if not sites:
        return replace(process, variances=_SHARES_WITHOUT_SITES * mean_square)
    pieces = _pieces(sites)
    process = replace(process, drift=_fit_drift((rows.predicted - centre) / spread, levelled, pieces))
    shares = _fit_shares(process, rows, (levelled - process.expected(rows)) / np.sqrt(mean_square), pieces)
    return replace(process, variances=shares * mean_square)


def _pieces(sites: Sequence[Ints]) -> Ints:
    """(pieces, rows): random rows of one site each, padded with -1."""
    generator = np.random.default_rng(0)
    pieces = []
    for rows in sites:
        drawn = generator.permutation(rows)[: _PIECES_A_SITE * _ROWS_A_PIECE]
        padded = np.pad(drawn, (0, -len(drawn) % _ROWS_A_PIECE), constant_values=-1)
        pieces.append(padded.reshape(-1, _ROWS_A_PIECE))
    return generator.permutation(np.vstack(pieces))[:_MOST_PIECES]


def _fit_drift(predicted: Floats, errors: Floats, pieces: Ints) -> float:
    """The slope of the errors on the standardised predictions, each less its site's mean, drawn towards 0.

    A model learns mostly from the differences between sites, and within one its slope is usually too steep.
    This is the within estimator of a panel regression (Mundlak 1978).
    """
    real = pieces >= 0
    values = predicted[pieces] * real
    deviations = (values - values.sum(axis=1, keepdims=True) / real.sum(axis=1, keepdims=True)) * real
    return float((deviations * errors[pieces]).sum() / ((deviations**2).sum() + _DRIFT_PRIOR))


def _fit_shares(process: SiteProcess, rows: Samples, errors: Floats, pieces: Ints) -> Floats:
    """The most probable variances v, for errors e whose mean square is 1 at complete rows.

    With C = sum of v_i K_i, the loss is (e' C^-1 e + ln det C) / 2, and its slope against ln v_i is
    v_i trace((C^-1 - C^-1 e e' C^-1) K_i) / 2.
    """
    from scipy.optimize import minimize

    real = pieces >= 0
    batch = rows.take(pieces)
    identity = np.eye(pieces.shape[1])
    terms = np.array(
        [*process.terms(batch, batch), identity * batch.unknown[:, None] ** 2, identity * real[:, None]]
    )
    terms *= real[:, :, None] & real[:, None, :]
    padding = identity * ~real[:, None]
    errors = errors[pieces] * real
    prior = np.log(_USUAL_SHARES)

    def loss(logs: Floats) -> tuple[float, Floats]:
        covariance = np.tensordot(np.exp(logs), terms, 1) + padding
        inverse = np.linalg.inv(covariance)
        solved = np.einsum("pij,pj->pi", inverse, errors)
        strain = (logs - prior) / _PRIOR_SD
        value = (solved * errors).sum() + np.linalg.slogdet(covariance)[1].sum() + strain @ strain
        slopes = np.exp(logs) * np.tensordot(terms, inverse - solved[:, :, None] * solved[:, None, :], 3)
        return value / 2, slopes / 2 + strain / _PRIOR_SD

    reach = prior[:, None] + _PRIOR_SD * _REACH
    return np.exp(minimize(loss, prior, jac=True, bounds=reach, options={"maxiter": _MOST_STEPS}).x)
