"""Predicting a table's rows site by site."""

from collections.abc import Callable
from typing import Any

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.data.table import NewRows
from geoml.errors import listed
from geoml.runs.model import SavedModels
from geoml.runs.sites import UNNAMED, Sites
from geoml.wording import counted

Answer = tuple[dict[str, Any], list[str]]  # the added columns, and the notices
_NEW = -1


def answer_by_site(
    models: SavedModels,
    sites: Sites,
    label: str,
    rows: NewRows,
    answer_of: Callable[[SavedModels, Floats], Answer],
) -> Answer:
    """Each row is answered by the models at its site, and `site_tests` says how many tests corrected them."""
    found = [sites.find(name) for name in rows.sites or [sites.own] * len(rows.X)]
    site_of_row = np.array([_NEW if site is None else site for site in found])
    pieces = []
    notices = []
    for site in np.unique(site_of_row):
        name = None if site == _NEW else sites.names[site]
        X = rows.X[site_of_row == site]
        columns, own_notices = answer_of(models.at_site(sites, name, [label]), X)
        pieces.append(columns | {"site_tests": np.full(len(X), len(sites.rows_of(name)))})
        notices += own_notices
    place_of_row = np.argsort(np.argsort(site_of_row, kind="stable"))
    joined = {name: np.concatenate([piece[name] for piece in pieces])[place_of_row] for name in pieces[0]}
    notices += _site_notices(models, sites, rows, site_of_row == _NEW)
    return joined, list(dict.fromkeys(notices))


def _site_notices(models: SavedModels, sites: Sites, rows: NewRows, is_new: Mask) -> list[str]:
    """A row that was meant to be corrected and is not, or the reverse, must not pass unseen."""
    if rows.sites is None:
        if sites.own is not None:
            tests = counted(len(sites.rows_of(sites.own)), "test")
            return [
                f"Every row is taken to be from {sites.own or 'your site'}, and is corrected by its {tests}."
            ]
        return [
            f"The table has no column {models.schema.site}, so every row is predicted as from a new site."
        ]
    names = np.array(rows.sites, dtype=object)
    notices = []
    if corrected := [name or "no name" for name in dict.fromkeys(names[~is_new])]:
        notices.append(f"Corrected by the run's tests of the same {models.schema.site}: {listed(corrected)}.")
    if new := [name or "no name" for name in dict.fromkeys(names[is_new])]:
        notices.append(f"Predicted as new sites, of which the run has no tests: {listed(new)}.")
        if sites.own == UNNAMED:
            notices.append(f"The update named no site. For its correction, leave {models.schema.site} blank.")
    return notices
