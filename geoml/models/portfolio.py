"""The entries of `models: auto`, chosen from the size of the training part and nothing else."""

from typing import Any

from geoml.models.base import Shape

# The default of `ensemble.shrink` under `models: auto`.
SHRINK = 2.0


def portfolio(shape: Shape) -> dict[str, dict[str, Any]]:
    """The `models` mapping, as a user would write it."""
    floor = {"nonnegative": True}
    return {
        "equation": {"kind": "equation"},
        "gp": {"kind": "gp", "transform": floor},
        "gp_outliers": {"kind": "gp", "params": {"noise": "heavy_tailed"}, "transform": floor},
        "gp_directions": {
            "kind": "gp",
            "params": {"kernel": "rbf", "directions": 2, "noise": "varying"},
            "transform": floor,
        },
        "gbm": {"kind": "gbm", "transform": floor | {"target": "auto"}},
        "extra_trees": {"kind": "extra_trees", "params": {"ntree": 100}, "transform": floor},
    }
