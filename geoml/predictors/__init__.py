"""Fitted models as plain arrays, which predict without the library that fitted them."""

import pkgutil
from importlib import import_module


def import_all() -> None:
    """Make every predictor type known to `records.unpack`."""
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
