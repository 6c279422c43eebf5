"""The short, commented spec that `geoml init` writes for a table."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from geoml.data.loading.load import load_table
from geoml.data.overview import extent
from geoml.data.parsing.cells import UNCALCULATED
from geoml.data.prepare.faults import MISSING_CHOICES, Choices, Undecided, example_meaning, yaml_text
from geoml.data.settings import DatasetSettings
from geoml.data.table import Table
from geoml.errors import UserError, listed
from geoml.wording import counted

TINY_TABLE = 11  # fewer rows leave `models: auto` too few to learn from
_LONGEST_LIST = 80  # characters of names on one line


def first_spec(settings: DatasetSettings, path: str) -> tuple[str, Choices]:
    """The spec's text, with `path` for its table, and the choices that it leaves open."""
    table, choices = _survey(settings)
    lines = [
        f"# Predicts {table.schema.target.label} from {len(table.y):,} rows of {Path(path).name}.",
        "# `geoml check` shows the table as understood; `geoml run` fits it and writes a report.",
        "dataset:",
        f"  path: {yaml_text(path)}",
        *(f"  {key}: {yaml_text(text)}" for key in ("sheet", "encoding") if (text := getattr(settings, key))),
        f"  target: {yaml_text(table.schema.target.name)}  # {extent(table.schema.target, table.y)}",
        *_features(table),
        *_left_out(table),
        *_group_lines(table),
        *_choice_lines(choices, table),
        *_study(table),
    ]
    # A control character from the table would make the file no YAML, even in a comment.
    return "".join("".join(filter(str.isprintable, line)) + "\n" for line in lines), choices


def _survey(settings: DatasetSettings) -> tuple[Table, Choices]:
    """A table with open choices is read without the cells in question, only to describe it."""
    try:
        return load_table(settings), Choices()
    except Undecided as undecided:
        choices = undecided.choices
        blanked = {name: {fault.text: "" for fault in faults} for name, faults in choices.faults.items()}
        if not choices or any(UNCALCULATED in texts for texts in blanked.values()):
            raise
        doubtful = [
            name for name, faults in choices.faults.items() if any(f.kind == "two ways" for f in faults)
        ]
        for name in doubtful:
            blanked[name] = {f.text: "" for f in choices.faults[name] if f.kind != "two ways"}
        trial = {"replace": blanked, "missing": "median", "decimal": "point" if doubtful else None}
        try:
            return load_table(settings.model_copy(update=trial)), choices
        except UserError:
            raise undecided from None


def _features(table: Table) -> Iterator[str]:
    yield "  features:  # each must be known before the test: delete any that is one of its results"
    names = [yaml_text(column.name) for column in table.schema.inputs]
    width = min(max(map(len, names)), 60)
    for name, column, values in zip(names, table.schema.inputs, table.X.T, strict=True):
        yield f"    - {name:{width}}  # {extent(column, values)}"


def _left_out(table: Table) -> Iterator[str]:
    rows = Counter(item.reason.partition(": ")[0] for item in table.excluded if item.what == "row")
    if table.excluded:
        yield "  # Left out:"
    yield from (f"  #   {item.name} - {item.reason}" for item in table.excluded if item.what == "column")
    yield from (f"  #   {counted(count, 'row')} - {reason}" for reason, count in rows.items())


def _group_lines(table: Table) -> Iterator[str]:
    settings = table.copy_settings
    if not settings.group:
        return
    yield "  # Rows that agree in `group` belong together. They stay on one side of every split, so"
    yield f"  # the errors are those {table.schema.question}. For independent rows, write `group: []`."
    if settings.derive:
        yield f"  derive: {_mapping({name: yaml_text(text) for name, text in settings.derive.items()})}"
    names = list(map(yaml_text, settings.group))
    if sum(map(len, names)) < _LONGEST_LIST:
        yield f"  group: [{', '.join(names)}]"
    else:
        yield from ["  group:", *(f"    - {name}" for name in names)]


def _choice_lines(choices: Choices, table: Table) -> Iterator[str]:
    """Each is valid once its leading # is deleted."""
    doubtful = [f.text for faults in choices.faults.values() for f in faults if f.kind == "two ways"]
    if doubtful:
        yield f"  ## CHOOSE the decimal mark, point or comma: {listed(doubtful, 3)} could be read both ways."
        yield "  # decimal: point"
    meanings = {
        name: {f.text: example_meaning(f.text) for f in faults if f.kind != "two ways"}
        for name, faults in choices.faults.items()
    }
    if any(meanings.values()):
        yield '  ## CHOOSE what these cells mean: a number, or "" for a blank. The values are only examples.'
        yield f"  # replace: {_mapping({name: _mapping(own) for name, own in meanings.items() if own})}"
    emptied = [
        name for name, own in meanings.items() if '""' in own.values() and name != table.schema.target.name
    ]
    inputs = {column.name for column in table.schema.inputs}
    unlabelled = {
        name: "zero"
        for name in table.copy_settings.group or ()
        if name not in inputs and isinstance(rules := table.copy_settings.missing, dict) and name in rules
    }
    if names := list(dict.fromkeys([*choices.blanks, *emptied])):
        counts = listed(
            f"{name} ({choices.blanks[name]})" if name in choices.blanks else name for name in names
        )
        yield f"  ## CHOOSE what to do with blanks in {counts}:"
        yield f"  ## {MISSING_CHOICES}."
        yield f"  # missing: {_mapping(dict.fromkeys(names, 'drop') | unlabelled)}"
    elif unlabelled:
        yield f"  missing: {_mapping(unlabelled)}  # the rows without a label are one group"


def _mapping(items: dict[str, str]) -> str:
    return "{" + ", ".join(f"{yaml_text(key)}: {value}" for key, value in items.items()) + "}"


def _study(table: Table) -> list[str]:
    numeric = [column.name for column in table.schema.inputs if column.levels is None]
    if len(table.y) >= TINY_TABLE or not numeric:
        return ["models: auto"]
    return [
        f"# {len(table.y)} rows can bear only a line through one input, and leave none to test it on.",
        "split: {test: 0, folds: 0}",
        "models:",
        f"  line: {{kind: curve, params: {{x: {yaml_text(numeric[0])}, formula: linear}}}}",
    ]
