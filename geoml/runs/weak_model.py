"""The warning that goes with every answer of a model that has learned nothing."""

from collections.abc import Iterator

from geoml.runs.folder import Run
from geoml.wording import fixed

_CHANCE = 3.84  # chi-square at 95 %: one table of n rows of noise in twenty reaches an R² of this over n
_NEGLIGIBLE_R2 = 0.05  # the errors are then within 3 % of the mean's


def weak_model_notices(run: Run, label: str) -> Iterator[str]:
    """A run without inputs is meant to give a constant, and gets none."""
    if not run.models.schema.inputs:
        return
    headline = run.headline
    if label == headline.model and headline.r2 is not None and headline.r2 >= _least_r2(headline.rows):
        return
    # A small test can miss by chance, so the part with the best evidence decides.
    part = run.metadata.best_evidence
    r2 = run.table("leaderboard").set_index("model")[f"{part}_r2"][label]
    if r2 < _least_r2(run.metadata.parts[part]):
        yield (
            f"The model {label} is no better than the mean: its R² on the {part} rows is {fixed(r2, 2)}. "
            "It cannot tell one setting from another, so do not design by this answer."
        )


def _least_r2(rows: int) -> float:
    return max(_NEGLIGIBLE_R2, _CHANCE / rows)
