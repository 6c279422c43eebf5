"""The covariance of least-squares coefficients, for independent rows and for rows in groups."""

from dataclasses import dataclass, replace

import numpy as np

from geoml.arrays import Floats, Ints, Mask
from geoml.evaluation.left_out import inflation, left_out_residuals
from geoml.records import Record

# A combination of coefficients with less effect than this, relative to the strongest, has none.
_NO_EFFECT = 1e-11
# A coefficient with a larger part than this in such a combination is not identifiable.
_NEGLIGIBLE_PART = 1e-4


@dataclass(frozen=True)
class Decomposition:
    """The Jacobian J of a fit, made orthonormal: J `to_coefficients` = `basis`."""

    basis: Floats  # (rows, rank)
    to_coefficients: Floats  # (coefficients, rank)
    identifiable: Mask

    @classmethod
    def of(cls, jacobian: Floats) -> "Decomposition":
        # Columns of one size make the rank independent of the units.
        sizes = np.abs(jacobian).max(axis=0)
        sizes[sizes == 0] = 1
        left, singular_values, right = np.linalg.svd(jacobian / sizes, full_matrices=False)
        effective = singular_values > _NO_EFFECT * singular_values.max(initial=0)
        return cls(
            basis=left[:, effective],
            to_coefficients=right[effective].T / singular_values[effective] / sizes[:, None],
            identifiable=np.linalg.norm(right[~effective], axis=0) < _NEGLIGIBLE_PART,
        )


@dataclass(frozen=True, eq=False)
class CoefficientCovariance(Record, tag="coefficient_covariance"):
    """V = T R'R T', with T `to_coefficients` and R `root`. Factors keep digits that V itself would lose.

    Each method takes gradients g, as (points, coefficients), and answers for each combination g'b of the
    coefficients b. A coefficient is one such combination, and the curve's value at a point is another.
    """

    to_coefficients: Floats
    root: Floats
    scatter: float  # s, the standard deviation of one result about the true curve
    freedom: int  # of `scatter`
    group_leverages: Floats | None = None  # (groups, rank, rank): Q'Q over each group's rows of the basis Q

    @classmethod
    def of(cls, fit: Decomposition, residuals: Floats, groups: Ints | None) -> "CoefficientCovariance":
        """For independent rows, V = s² (J'J)^-1, with s² = e'e / (rows - rank).

        For groups it is the CR2 sandwich (J'J)^-1 [sum of J_g' u_g u_g' J_g] (J'J)^-1 (Bell and McCaffrey
        2002). Residuals are smaller than errors, most of all in a large group, so it takes the adjusted
        residuals u_g = (I - H_g)^-1/2 e_g. The results of a group may all share one error, so s, the root
        mean square of u, has only as many degrees of freedom as the groups give.
        """
        rows, rank = fit.basis.shape
        if groups is None:
            scatter = float(np.linalg.norm(residuals) / np.sqrt(rows - rank))
            return cls(fit.to_coefficients, scatter * np.eye(rank), scatter, rows - rank)
        adjusted = left_out_residuals(fit.basis, residuals, groups, power=0.5)
        order = np.argsort(groups, kind="stable")
        members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
        scores = np.array([adjusted[own] @ fit.basis[own] for own in members])
        return cls(
            fit.to_coefficients,
            root=np.linalg.qr(scores).R,
            scatter=float(np.linalg.norm(adjusted) / np.sqrt(rows)),
            freedom=len(members) - 1,
            group_leverages=np.array([fit.basis[own].T @ fit.basis[own] for own in members]),
        )

    def charged(self, degrees: int) -> "CoefficientCovariance":
        """With the same sum of squares over so many degrees of freedom fewer, and one at least."""
        freedom = max(self.freedom - degrees, 1)
        growth = float(np.sqrt(self.freedom / freedom))
        return replace(self, root=growth * self.root, scatter=growth * self.scatter, freedom=freedom)

    @property
    def is_known(self) -> bool:
        """The sandwich needs more groups than coefficients."""
        return self.group_leverages is None or self.freedom >= max(self.to_coefficients.shape[1], 1)

    def standard_errors(self, gradients: Floats) -> Floats:
        """sqrt(g'Vg); NaN where the groups are too few."""
        if not self.is_known:
            return np.full(len(gradients), np.nan)
        return np.hypot.reduce(gradients @ self.to_coefficients @ self.root.T, axis=1, initial=0)

    def prediction_errors(self, gradients: Floats) -> Floats:
        """sqrt(s² + g'Vg): a new result has its own scatter besides the error of the curve."""
        return np.hypot(self.scatter, self.standard_errors(gradients))

    def confidence_margins(self, gradients: Floats, level: float) -> Floats:
        """Half the width of the confidence interval of each g'b."""
        return _student(self.degrees_of_freedom(gradients), level) * self.standard_errors(gradients)

    def prediction_margins(self, gradients: Floats, level: float) -> Floats:
        """Half the width of the interval for a new result, which with groups is one of a new group.

        The degrees of freedom of s² + g'Vg are those of Welch (1947), and at most those of s², since both
        terms come from the same residuals. For independent rows that is always rows - rank.
        """
        errors = self.prediction_errors(gradients)
        curve_share = (self.standard_errors(gradients) / np.where(errors > 0, errors, 1)) ** 2
        most = max(self.freedom, 1)
        welch = 1 / ((1 - curve_share) ** 2 / most + curve_share**2 / self.degrees_of_freedom(gradients))
        return _student(np.minimum(welch, most), level) * errors

    def degrees_of_freedom(self, gradients: Floats) -> Floats:
        """Of each g'Vg. With groups they are Satterthwaite's, and few where a few groups decide g'b."""
        if self.group_leverages is None:
            return np.full(len(gradients), float(self.freedom))
        leverages, directions = np.linalg.eigh(self.group_leverages)
        contrasts = gradients @ self.to_coefficients
        return np.array([_satterthwaite(contrast, leverages, directions) for contrast in contrasts])


def _satterthwaite(contrast: Floats, leverages: Floats, directions: Floats) -> float:
    """(tr C)² / tr(C²), which matches a chi-square to the sandwich's variance (Bell and McCaffrey 2002).

    The sandwich is a sum of one square for each group, and C is the covariance of what is squared, were the
    errors independent. With c the contrast and B_g a group's Q'Q, whose eigenvalues are its `leverages`:
    C_gg = c'B_g c, and C_gh = -p_g'p_h with p_g = B_g (I - B_g)^-1/2 c.
    """
    if not contrast.any():
        return 1.0
    along = (contrast / np.abs(contrast).max()) @ directions
    adjustment = inflation(leverages, 0.5)
    diagonal = (leverages * along**2).sum(axis=1, where=adjustment > 0)
    p = np.vecdot(directions, (leverages * adjustment * along)[:, None])
    earlier = np.cumsum(p[:-1, :, None] * p[:-1, None, :], axis=0)
    off_diagonal_squares = 2 * np.einsum("gi,gij,gj->", p[1:], earlier, p[1:])
    squares = diagonal @ diagonal + off_diagonal_squares
    return max(float(diagonal.sum() ** 2 / squares), 1.0) if squares > 0 else 1.0


def _student(freedom: Floats, level: float) -> Floats:
    """The t with P(|T| < t) = level."""
    from scipy.special import stdtrit

    return np.asarray(stdtrit(freedom, (1 + level) / 2))
