"""How an output says that it rests on data that was not measured."""

import pandas as pd

SYNTHETIC = "The data is synthetic: no figure of this run describes a real material."
SYNTHETIC_COLUMN = "synthetic"


def marked(table: pd.DataFrame, synthetic: bool) -> pd.DataFrame:
    """A table is often copied away from its folder, so each says it for itself, in a last column."""
    if not synthetic:
        return table
    # The user's own column of that name is kept, beside ours.
    kept = table.rename(columns={SYNTHETIC_COLUMN: f"{SYNTHETIC_COLUMN} (input)"})
    return kept.assign(**{SYNTHETIC_COLUMN: True})


def with_notice(notices: list[str], synthetic: bool) -> list[str]:
    return [SYNTHETIC, *notices] if synthetic else notices
