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
        "ridge": {"kind": "ridge", "transform": floor},
        "gp_smooth": {"kind": "gp", "params": {"kernel": "matern52"}, "transform": floor},
        "gp_rough": {"kind": "gp", "params": {"kernel": "matern12"}, "transform": floor},
        "extra_trees": {"kind": "extra_trees", "params": {"ntree": 100}, "transform": floor},
    }
