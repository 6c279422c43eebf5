"""What a run knows of single sites: their own tests, and its models as those tests correct them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from geoml.arrays import Floats, Ints, sample_rows
from geoml.data.parsing.cells import label_key
from geoml.evaluation.blanks import BlankWidening
from geoml.evaluation.formula_bounds import Correction, FormulaCalibration
from geoml.evaluation.intervals import Calibration, Ranks
from geoml.evaluation.site_process import Samples, SitePosterior, SiteProcess
from geoml.predictors.base import Predictor, in_blocks
from geoml.predictors.prepared import Encoding
from geoml.records import Record
from geoml.scale import Scale

UNNAMED = ""  # the site of an update's rows that name none
NO_FOLD = -1
_MOST_TESTS = 800  # of one site, since the work is cubic
_FREEDOM = 5  # of Student's law for the far tails
_UNIT_SCORE = Ranks(np.ones(1), np.full(1, 0.5))


def site_in_words(name: str, unnamed: str = "your site") -> str:
    """For a sentence, in which a bare 5.0 would read as a result."""
    number = label_key(name)
    return f"site {number}" if number.isdigit() else name or unnamed


@dataclass(frozen=True, eq=False)
class SiteView:
    """How the process sees rows through one model. Errors count as they do in that model's intervals."""

    predictor: Predictor
    encoding: Encoding
    correction: Correction
    blanks: BlankWidening | None

    @classmethod
    def of(
        cls, predictor: Predictor, encoding: Encoding, calibration: Calibration, scale: Scale
    ) -> "SiteView":
        correction = Correction(scale, scale.log)
        if isinstance(calibration, FormulaCalibration):
            correction = calibration.correction
        return cls(predictor, encoding, correction, calibration.blanks)

    def samples(self, X: Floats, predicted: Floats | None = None) -> Samples:
        """`predicted` stands in for the model's own predictions."""
        assert self.encoding.joint
        return Samples(
            scores=np.nan_to_num(self.encoding.joint.warp.apply(self.encoding.evidence(X))),
            blank=np.isnan(X),
            widening=self.blanks.factor(X) if self.blanks else np.ones(len(X)),
            predicted=self.correction.centre(self.predictor.predict(X) if predicted is None else predicted),
        )

    def errors(self, rows: Samples, y: Floats) -> Floats:
        return self.correction.to_errors(y) - rows.predicted


@dataclass(frozen=True, eq=False)
class SiteCorrected(Predictor, abstract=True):
    """A model at one site. It is made from the site's tests when asked for, and never saved."""

    view: SiteView
    posterior: SitePosterior

    def predict(self, X: Floats) -> Floats:
        return self.forecast(X)[0]

    def forecast(self, X: Floats) -> Floats:
        """Three rows: the prediction, the SD of a new result around it, and that of the site's mean."""

        def forecast(block: Floats) -> Floats:
            rows = self.view.samples(block)
            predicted = self.view.correction.to_study(rows.predicted + self.posterior.correction(rows))
            shared, noise = self.posterior.variances(rows)
            within_limits = self.view.correction.study.clip(predicted)
            return np.column_stack([within_limits, np.sqrt(shared + noise), np.sqrt(shared)])

        with np.errstate(all="ignore"):
            return in_blocks(forecast, X, sum(self.posterior.eigenvalues.shape)).T


def tests_used(rows: Ints) -> Ints:
    """Those of a site's tests that correct its model."""
    return rows[sample_rows(len(rows), _MOST_TESTS)]


def site_score(probability: float) -> float:
    """The quantile of an error over its SD: the normal one, or further out Student's of the same variance.

    The SD is itself estimated from a few tests, which makes the far tails longer than normal.
    """
    from scipy.special import stdtrit

    student = float(stdtrit(_FREEDOM, probability)) * ((_FREEDOM - 2) / _FREEDOM) ** 0.5
    return max(NormalDist().inv_cdf(probability), student, key=abs)


@dataclass(frozen=True, eq=False, kw_only=True)
class SiteCalibration(Calibration, abstract=True):
    """bound(p) = corrected prediction + site_score(p) * the process's SD at the row."""

    model: SiteCorrected

    @classmethod
    def of(cls, first: Calibration, model: SiteCorrected) -> "SiteCalibration":
        inherited = {field.name: getattr(first, field.name) for field in fields(Calibration)}
        return replace(cls(**inherited, model=model), thirds=(), absolute=_UNIT_SCORE)

    def score(self, probability: float) -> float:
        return site_score(probability)

    def bound(self, predicted: Floats, offsets: Floats) -> Floats:
        correction = self.model.view.correction
        return self.floored(correction.to_study(correction.to_errors(predicted) + offsets), predicted)

    def mean_share(self, X: Floats, predicted: Floats) -> Floats:
        _, of_result, of_mean = self.model.forecast(X)
        return of_mean / of_result

    def shortfall(self, probability: float, one_sided: bool = False) -> str | None:
        return None

    def assumptions(self, probability: float) -> list[str]:
        return []


@dataclass(frozen=True, eq=False)
class Sites(Record, tag="sites"):
    """The tests of each known site, and how they correct each model.

    A model has learnt part of a training site's offset, and would pass off its own fit as the site's scatter.
    So such a site is predicted by the model that was fitted without its fold, to which it is as new as any
    other.
    """

    encoding: Encoding  # with the joint law that standardises the inputs
    processes: Mapping[str, SiteProcess]  # by label
    fold_predictors: Mapping[str, tuple[Predictor, ...]]
    names: tuple[str, ...]
    folds: Ints  # of each site, or NO_FOLD where the delivered model has not seen it
    site_of_row: Ints
    X: Floats  # the sites' tests
    y: Floats  # on the study's scale
    updated: tuple[str, ...] = ()  # the sites that updates brought tests of

    @property
    def own(self) -> str | None:
        """The site that is meant where none is named."""
        if UNNAMED in self.updated:
            return UNNAMED
        return self.updated[0] if len(self.updated) == 1 else None

    def find(self, name: str | None) -> int | None:
        """Spellings count as they do for a category."""
        return None if name is None else self._by_key.get(label_key(name))

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return {label_key(name): site for site, name in enumerate(self.names)}

    def rows_of(self, name: str | None) -> Ints:
        site = self.find(name)
        return np.flatnonzero(self.site_of_row == (-1 if site is None else site))

    def fold_predictor(self, name: str, label: str) -> Predictor | None:
        """The model without this site, if the delivered one has seen it."""
        site = self.find(name)
        if site is None or self.folds[site] == NO_FOLD:
            return None
        return self.fold_predictors[label][int(self.folds[site])]

    def corrected(self, label: str, view: SiteView, rows: Ints) -> SiteCorrected:
        """The model as these tests correct it. One for which it has no value says nothing."""
        rows = tests_used(rows)
        with np.errstate(all="ignore"):
            tests = view.samples(self.X[rows])
            errors = view.errors(tests, self.y[rows])
        usable = np.isfinite(errors)
        return SiteCorrected(view, self.processes[label].given(tests.take(usable), errors[usable]))

    def with_tests(self, name: str, X: Floats, y: Floats) -> "Sites":
        site = self.find(name)
        if site is None:
            added = replace(self, names=(*self.names, name), folds=np.append(self.folds, NO_FOLD))
            return added.with_tests(name, X, y)
        return replace(
            self,
            site_of_row=np.append(self.site_of_row, np.full(len(y), site)),
            X=np.vstack([self.X, X]),
            y=np.append(self.y, y),
            updated=tuple(dict.fromkeys([*self.updated, self.names[site]])),
        )
