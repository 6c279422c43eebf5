"""The failures that geoml explains instead of showing a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_CHOICES = 20


class UserError(ValueError):
    """Mistakes in a spec, a table or a command line, one sentence or two each."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class NoResults(UserError):
    """A table of measurements has none of this target, which a run of several targets can pass over."""


class FitError(Exception):
    """A candidate that these rows cannot take. It is recorded, and the run goes on."""


def nearest(name: str, valid: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The valid name that `name` is most likely a misspelling of."""
    folded = {option.casefold(): option for option in valid}
    matches = get_close_matches(name.casefold(), folded, n=1, cutoff=cutoff)
    return folded[matches[0]] if matches else None


def name_hint(name: str, valid: Iterable[str], prefix: str = "") -> str:
    """The sentence that follows "X is not a ...": the nearest valid name, or else the choices."""
    options = list(valid)
    if match := nearest(name, options):
        return f"Did you mean {prefix}{match}?"
    if not options:
        return "There are none."
    return f"The choices are {listed(options, _MOST_CHOICES)}."


def listed(items: Iterable[object], most: int = 8) -> str:
    """Items for a message, cut short where there are many."""
    texts = [str(item) for item in items]
    shown = ", ".join(texts[:most])
    if len(texts) <= most:
        return shown
    return f"{shown} and {len(texts) - most} more"
