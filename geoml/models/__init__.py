"""Model kinds: one module each, holding a `KIND`."""

from importlib import import_module
from typing import Any

from geoml.models.base import Kind

# Imported on first use, so that a run pays only for the kinds that it fits.
KINDS = {
    "cart": "cart",
    "rf": "random_forest",
    "extra_trees": "extra_trees",
    "gbm": "boosting",
    "mlp": "mlp",
    "gff": "gff",
    "br": "br",
    "bernoulli_nb": "bernoulli_nb",
    "naive_bayes": "naive_bayes",
    "curve": "curve",
    "equation": "equation",
    "gp": "gp",
    "ridge": "ridge",
    "svr": "svr",
    "knn": "knn",
}


def kind_named(name: str) -> Kind[Any]:
    return import_module(f"{__name__}.{KINDS[name]}").KIND
