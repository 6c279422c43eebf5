"""A run's spec.yaml, which is read by the same declaration as the user's own spec."""

from typing import Any

import yaml

from geoml.spec.schema import SAVED, Spec

# A saved spec spells out every setting that its release had. These came later, and their defaults
# are not what a run of format 1 did, so it is given the value that says what it did.
_IMPLIED_BY_FORMAT_1: dict[str, dict[str, Any]] = {
    "dataset": {"scale": "linear", "limits": [None, None], "keep_extremes": True},
}


def read_spec(content: bytes, format_number: int) -> Spec:
    sections = yaml.safe_load(content)
    if format_number == 1:
        for name, implied in _IMPLIED_BY_FORMAT_1.items():
            sections[name] = implied | sections[name]
    return Spec.model_validate(sections, context=SAVED)
