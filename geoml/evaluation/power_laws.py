"""Inputs that are computed from others by a formula which the table does not give.

The porosity/cement index follows from the cement and the density, but also from the soil's grains, which no
column describes. Over the tested ranges, such a formula is close to a power law, whose exponents
and level are each material's own:

    ln x_0 + w_1 ln x_1 + w_2 ln x_2 + ... = c

A search that sets x_0 freely finds specimens that cannot be made, where no model is of any use.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints
from geoml.evaluation.domain_rules import KnownMaterials
from geoml.evaluation.left_out import left_out_residuals
from geoml.evaluation.relations import (
    SPARE_ROWS,
    Relation,
    complete_rows,
    determining_terms,
    least_squares_weights,
    sound_rows,
)
from geoml.wording import joined

# Scatter about a law, over that of ln x_0 within the materials. Inputs that merely go together have more,
# and what is left of their freedom is the search's to use.
_LOOSEST = 0.08
_LOOSEST_POOLED = 0.3  # the same, with one set of exponents for all materials
_ARITHMETIC = 1e-9
_ONE_MATERIAL = KnownMaterials(columns=np.zeros(0, dtype=int), materials=np.zeros((1, 0)))


@dataclass(frozen=True, eq=False, kw_only=True)
class PowerLaw(Relation):
    """`weights` are the exponents that fit all materials together."""

    known: KnownMaterials
    exponents: Floats  # (materials, columns)
    levels: Floats  # NaN for a material none of whose rows has all the columns

    def miss(self, V: Floats) -> Floats:
        own = self.known.closest(V)
        logs = np.log(np.maximum(V[:, self.columns], _ARITHMETIC**2))
        return np.nan_to_num(np.vecdot(logs, self.exponents[own]) - self.levels[own])

    def text(self, names: Sequence[str]) -> str:
        return f"the tie between {joined(names[index] for index in self.columns)}"


def find_power_laws(V: Floats, columns: Sequence[int], classes: Sequence[KnownMaterials]) -> list[PowerLaw]:
    """Independent laws among these numeric columns: within each of `classes`, and then in the whole table."""
    properties = [index for known in classes for index in known.columns]
    V, pool = complete_rows(V, [index for index in columns if index not in properties])
    pool = [index for index in pool if V[:, index].min() > 0]
    laws: list[PowerLaw] = []
    for known in (*classes, _ONE_MATERIAL):
        explained = [law.columns[0] for law in laws]
        laws += _laws(V, [index for index in pool if index not in explained], known)
    return laws


def _laws(V: Floats, pool: list[int], known: KnownMaterials) -> Iterator[PowerLaw]:
    """Each column in turn, from the most varied, is explained by the others, and then explains no more."""
    if len(pool) < 2:
        return
    materials = known.closest(V)
    logs = np.log(V[:, pool])
    means = pd.DataFrame(logs).groupby(materials).mean().reindex(range(len(known.materials))).to_numpy()
    centred = logs - means[materials]
    spreads = centred.std(axis=0)
    kept = [place for place in np.argsort(-spreads).tolist() if spreads[place] > _ARITHMETIC]
    values, _ = _distinct(centred, materials)
    correlation = pd.DataFrame(values).corr().to_numpy()
    free_rows = len(values) - len(np.unique(materials)) + 1
    for place in list(kept):
        others = [other for other in kept if other != place]
        terms = determining_terms(correlation, place, others, free_rows, _LOOSEST_POOLED)
        if not terms:
            continue
        places = [place, *terms]
        values, owners = _distinct(centred[:, places], materials)
        if len(values) < len(np.unique(owners)) + len(terms) + SPARE_ROWS:
            continue
        sound = sound_rows(values)
        exponents, errors = _fit_each(values[sound], owners[sound], len(known.materials))
        if errors.std() > _LOOSEST * values[sound, 0].std():
            continue
        kept.remove(place)
        yield PowerLaw(
            columns=np.take(pool, places),
            weights=least_squares_weights(values[sound]),
            total=0.0,
            tolerance=float(np.abs(np.vecdot(values, exponents[owners])).max()) + _ARITHMETIC,
            product=True,
            known=known,
            exponents=exponents,
            levels=np.vecdot(means[:, places], exponents),
        )


def _distinct(values: Floats, materials: Ints) -> tuple[Floats, Ints]:
    """A mix counts once, however many ages it was tested at."""
    first = np.unique(np.column_stack([materials, values]), axis=0, return_index=True)[1]
    return values[first], materials[first]


def _fit_each(values: Floats, materials: Ints, count: int) -> tuple[Floats, Floats]:
    """Each material's exponents, from rows centred on its means, and the leave-one-out errors of the rows.

    The whole table counts as one more row of each material. So a soil that was tested with one dose takes
    the dose's exponent from the other soils.
    """
    pooled = values / np.sqrt(len(values))
    exponents = np.tile(least_squares_weights(values), (count, 1))
    errors = []
    for material in np.unique(materials):
        own = values[materials == material]
        rows = np.vstack([own, pooled])
        exponents[material] = least_squares_weights(rows)
        root = np.column_stack([np.full(len(own), len(own) ** -0.5), np.linalg.qr(rows[:, 1:]).Q[: len(own)]])
        errors.append(left_out_residuals(root, own @ exponents[material], np.arange(len(own))))
    return exponents, np.concatenate(errors)
