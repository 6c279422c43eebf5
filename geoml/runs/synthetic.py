"""How an output says that it rests on data that was not measured."""

import pandas as pd

from geoml.runs.added_columns import beside

SYNTHETIC = "The data is synthetic: no figure of this run describes a real material."
SYNTHETIC_COLUMN = "synthetic"


def marked(table: pd.DataFrame, synthetic: bool) -> pd.DataFrame:
    """A table is often copied away from its folder, so each says it for itself, in a last column."""
    return beside(table, {SYNTHETIC_COLUMN: True}) if synthetic else table


def with_notice(notices: list[str], synthetic: bool) -> list[str]:
    return [SYNTHETIC, *notices] if synthetic else notices
