"""From a geotechnical lab table to a model, an equation and a report."""

__version__ = "0.1.0"
