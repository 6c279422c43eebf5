"""Model kinds: a module each, holding a `KIND`, in the package of its family."""

from importlib import import_module
from typing import Any

from geoml.models.base import Kind

# Imported on first use, so that a run pays only for the kinds that it fits.
KINDS = {
    "cart": "trees.cart",
    "rf": "trees.random_forest",
    "extra_trees": "trees.extra_trees",
    "multilevel": "trees.multilevel",
    "gbm": "trees.boosting",
    "xgboost": "boosters.xgboost_kind",
    "lightgbm": "boosters.lightgbm_kind",
    "catboost": "boosters.catboost_kind",
    "mlp": "networks.mlp",
    "gff": "networks.gff",
    "br": "networks.br",
    "bernoulli_nb": "bayes.bernoulli_nb",
    "naive_bayes": "bayes.naive_bayes",
    "curve": "curves.kind",
    "equation": "equations.kind",
    "gp": "gp.kind",
    "ridge": "linear.ridge",
    "svr": "svr",
    "knn": "knn",
}


def kind_named(name: str) -> Kind[Any]:
    if name not in KINDS:
        from geoml.models.plugin import PluginKind

        return PluginKind(name)
    return import_module(f"{__name__}.{KINDS[name]}").KIND
