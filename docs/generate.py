"""Write the parts of the manual that come from the spec's declaration: `make docs`."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from geoml.data.settings import DatasetSettings
from geoml.models import KINDS, kind_named
from geoml.models.preprocessing import Transform
from geoml.optimizers import ALGORITHMS
from geoml.optimizers.settings import OptimizerSettings
from geoml.settings import Settings
from geoml.spec.analyses import Ablation, Analyses, LearningCurve
from geoml.spec.json_schema import schema_text
from geoml.spec.report import ReportSettings
from geoml.spec.schema import EnsembleSettings, Entry, Ranking, Spec, SplitSettings

DOCS = Path(__file__).parent
# Each section's settings, and the page that explains them.
SECTIONS = {
    "Top level": (Spec, "[The spec](spec.md)"),
    "`dataset`": (DatasetSettings, "[Tables](tables.md)"),
    "`split`": (SplitSettings, "[Splits](spec.md#splits)"),
    "An entry under `models`": (Entry, "[Terms](spec.md#terms) and [Tuning](spec.md#tuning)"),
    "An entry's `transform`": (Transform, "[Transforms](auto.md#transforms)"),
    "`ensemble`": (EnsembleSettings, "[Ensembles](methods.md#ensembles)"),
    "`ranking`": (Ranking, "[Ranking](methods.md#ranking)"),
    "`analyses`": (Analyses, "[Analyses](analyses.md)"),
    "`analyses.ablation`": (Ablation, None),
    "`analyses.learning_curve`": (LearningCurve, None),
    "`report`": (ReportSettings, "[The report](report.md)"),
    "`optimizer`": (OptimizerSettings, "[Optimizers](optimizers.md)"),
}
HEADER = "| Key | Default | Meaning |\n|---|---|---|"


def choices(annotation: object) -> list[str]:
    """The words that a key of this type may take, however deep in a list or a union they lie."""
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return list(dict.fromkeys(word for part in get_args(annotation) for word in choices(part)))


def key_row(name: str, field: FieldInfo) -> str:
    """A description may end in "Default: ...", for a default that no single value states."""
    meaning, _, default = str(field.description).partition(" Default: ")
    has_plain_default = field.default not in (None, (), {}) and not isinstance(field.default, Settings)
    if field.is_required():
        default = "required"
    elif has_plain_default and not default:
        default = f"`{json.dumps(to_jsonable_python(field.default))}`".replace('"', "")
    words = choices(field.annotation)
    if any(word not in meaning for word in words):
        meaning += f" Choices: {', '.join(f'`{word}`' for word in words)}."
    return f"| `{name}` | {default.removesuffix('.')} | {meaning} |"


def key_table(model: type[Settings], leave_out: Collection[str] = ()) -> str:
    """Empty if no key is left."""
    rows = [key_row(name, field) for name, field in model.model_fields.items() if name not in leave_out]
    return "\n".join([HEADER, *rows]) if rows else ""


def reference() -> str:
    parts = [
        "# Every key of a spec",
        "Use this page to look up a setting. `make docs` generates it from the code that checks a spec.",
    ]
    for title, (model, page) in SECTIONS.items():
        parts += [f"## {title}", f"See {page}." if page else "", key_table(model)]
    for name, algorithm in ALGORITHMS.items():
        budget = (
            f"By default, `population` is {algorithm.population} and `iterations` is {algorithm.iterations}."
        )
        own = key_table(algorithm.Settings, OptimizerSettings.model_fields)
        parts += [f"### `{name}`: {algorithm.title}", budget, own]
    parts += ["## Model kinds", "Give these keys under an entry's `params`, `grid` or, for a number, `tune`."]
    first_kind_with: dict[str, str] = {}
    for name in KINDS:
        kind = kind_named(name)
        table = key_table(kind.Params)
        first = first_kind_with.setdefault(table, name)
        parts += [f"### `{name}`: {kind.title}", table if first == name else f"It has the keys of `{first}`."]
    return "\n\n".join(part for part in parts if part) + "\n"


def pages() -> dict[Path, str]:
    return {DOCS / "keys.md": reference(), DOCS / "spec.schema.json": schema_text()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
