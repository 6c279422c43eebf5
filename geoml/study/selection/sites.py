"""The sites of a study's own table, each with the tests that correct the models there."""

from dataclasses import replace

import numpy as np

from geoml.models.base import Row
from geoml.runs.model import SavedModels
from geoml.runs.site_fitting import SiteFit
from geoml.runs.sites import NO_FOLD, Sites
from geoml.study.selection.model_selection import ModelSelection


def known_sites(selection: ModelSelection, models: SavedModels) -> tuple[Sites | None, dict[str, list[Row]]]:
    """With the rows of the tables on them. There are none without `dataset.site`."""
    table = selection.plan.study.table
    split = selection.plan.split
    if table.sites is None or table.groups is None:
        return None, {}
    predicted = {label: np.empty(len(table.y)) for label in selection.best_models}
    for label, model in selection.best_models.items():
        for part in split.parts.keys() - {"train"}:
            predicted[label][split.parts[part]] = model.predictions[part]
    fit = SiteFit(models, table.X, table.y, predicted, table.groups)
    fold_of_row = np.full(len(table.y), NO_FOLD)
    fold_of_row[split.train] = split.folds
    # Rows without a label are one group for the splits, but no site.
    named = np.flatnonzero([bool(name) for name in table.sites])
    _, first, site_of_row = np.unique(table.groups[named], return_index=True, return_inverse=True)
    sites = replace(
        fit.sites(),
        fold_predictors={
            label: tuple(model.fold_predictors) for label, model in selection.best_models.items()
        },
        names=tuple(table.sites[row] for row in named[first]),
        folds=fold_of_row[named[first]],
        site_of_row=site_of_row,
        X=table.X[named],
        y=table.y[named],
    )
    return sites, {"site_scatter": fit.scatter_rows(), "site_tests": fit.test_rows()}
