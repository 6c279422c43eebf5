"""Handing calls to joblib, on whichever backend."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from joblib import Parallel, delayed


def dispatch(backend: Any, function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
    """Starts the calls in their order, and gives the answers as they come."""
    parallel = Parallel(backend=backend, return_as="generator_unordered", batch_size=1, pre_dispatch="all")
    answers = parallel(delayed(function)(*arguments) for arguments in calls)
    try:
        for answer in answers:  # noqa: UP028 - `yield from` would close it before the filter is set
            yield answer
    finally:
        # A run that is stopped leaves answers unread, which joblib would warn of.
        with warnings.catch_warnings(action="ignore"):
            answers.close()
