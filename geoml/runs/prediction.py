"""What `predict` gives: the user's rows with geoml's columns beside them, and the notices on them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geoml.arrays import Mask
from geoml.data.loading.new_rows import read_new
from geoml.data.table import NewRows
from geoml.errors import UserError, listed
from geoml.runs.added_columns import beside
from geoml.runs.folder import Folder, Run
from geoml.runs.model import LEVEL, SavedModels
from geoml.runs.sites import UNNAMED, Sites, site_in_words
from geoml.runs.synthetic import marked
from geoml.runs.targets import named_notices, naming
from geoml.runs.weak_model import weak_model_notices
from geoml.wording import counted

Columns = dict[str, Any]  # those that are added, by name
_NEW_SITE = -1


class PredictOptions(NamedTuple):
    """The command's options of these names."""

    model: str | None = None
    level: float = LEVEL
    design: float | None = None
    design_of: str = "single"


def predict_table(
    run: Folder,
    source: Path | pd.DataFrame | None,
    options: PredictOptions,
    sheets: Sequence[str] = (),
    encoding: str | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """With several targets, each added column ends in its target's name: `predicted_fc`."""

    def read(own: Run) -> NewRows:
        return read_new(source, own.study_models.schema, sheets=sheets, encoding=encoding)

    if isinstance(run, Run):
        return predict_rows(run, read(run), options)
    frames = []
    added: Columns = {}
    notices = {}
    for name, own in run.targets.items():
        with naming(name):
            rows = read(own)
            columns, notices[name] = _added_columns(own, rows, options)
        frames.append(rows.frame)
        added |= {f"{column}_{name}": values for column, values in columns.items()}
    if len({(len(frame), *frame.columns) for frame in frames}) > 1:
        raise UserError(
            "The targets have their rows on different sheets. Predict one at a time, with --target."
        )
    return marked(beside(frames[0], added), run.synthetic), named_notices(notices)


def predict_rows(run: Run, rows: NewRows, options: PredictOptions) -> tuple[pd.DataFrame, list[str]]:
    """The same for one target, and rows that are already read."""
    added, notices = _added_columns(run, rows, options)
    return marked(beside(rows.frame, added), run.synthetic), notices


def _added_columns(run: Run, rows: NewRows, options: PredictOptions) -> tuple[Columns, list[str]]:
    models = run.study_models
    label = models.label(options.model)
    if run.sites:
        added, notices = _by_site(models, run.sites, label, rows, options)
    else:
        added, notices = models.answer(rows.X, label, options.level, options.design, options.design_of)
    # A site's own tests can mend a model that is weak at new sites.
    if not run.sites or (added["site_tests"] == 0).any():
        notices += weak_model_notices(run, label)
    if rows.unanswered:
        added = _with_gaps(added, rows)
    return added, [*rows.notices, *notices]


def _with_gaps(added: Columns, rows: NewRows) -> Columns:
    """The added columns at the frame's length: a row without an answer has only its reason."""
    every_row = pd.RangeIndex(len(rows.frame))
    answers = pd.DataFrame(added, index=every_row.drop(list(rows.unanswered)))
    types: dict[str, Any] = {"outside_domain": "boolean", "outside_reason": str, "site_tests": "Int64"}
    answers = answers.astype({name: types[name] for name in types.keys() & added.keys()}).reindex(every_row)
    answers.loc[list(rows.unanswered), "outside_reason"] = list(rows.unanswered.values())
    return {str(name): column.array for name, column in answers.items()}


def _by_site(
    models: SavedModels, sites: Sites, label: str, rows: NewRows, options: PredictOptions
) -> tuple[Columns, list[str]]:
    """Each row is answered by the models at its site, and `site_tests` says how many tests corrected them."""
    found = [sites.find(name) for name in rows.sites or [sites.own] * len(rows.X)]
    site_of_row = np.array([_NEW_SITE if site is None else site for site in found])
    pieces = []
    notices = []
    for site in np.unique(site_of_row):
        name = None if site == _NEW_SITE else sites.names[site]
        X = rows.X[site_of_row == site]
        corrected = models.at_site(sites, name, [label])
        columns, own_notices = corrected.answer(X, label, options.level, options.design, options.design_of)
        pieces.append(columns | {"site_tests": np.full(len(X), len(sites.rows_of(name)))})
        notices += own_notices
    place_of_row = np.argsort(np.argsort(site_of_row, kind="stable"))
    joined = {name: np.concatenate([piece[name] for piece in pieces])[place_of_row] for name in pieces[0]}
    notices += _site_notices(models, sites, rows, site_of_row == _NEW_SITE)
    return joined, list(dict.fromkeys(notices))


def _site_notices(models: SavedModels, sites: Sites, rows: NewRows, is_new: Mask) -> list[str]:
    """A row that was meant to be corrected and is not, or the reverse, must not pass unseen."""
    if rows.sites is None:
        if sites.own is not None:
            tests = counted(len(sites.rows_of(sites.own)), "test")
            return [
                f"Every row is taken to be from {site_in_words(sites.own)}, and is corrected by its {tests}."
            ]
        return [
            f"The table has no column {models.schema.site}, so every row is predicted as from a new site."
        ]
    names = np.array(rows.sites, dtype=object)
    notices = []
    if corrected := [site_in_words(name, "no name") for name in dict.fromkeys(names[~is_new])]:
        notices.append(f"Corrected by the run's tests of the same {models.schema.site}: {listed(corrected)}.")
    if new := [site_in_words(name, "no name") for name in dict.fromkeys(names[is_new])]:
        notices.append(f"Predicted as new sites, of which the run has no tests: {listed(new)}.")
        if sites.own == UNNAMED:
            notices.append(f"The update named no site. For its correction, leave {models.schema.site} blank.")
    return notices
