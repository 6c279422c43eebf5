"""The short, commented spec that `geoml init` writes for a table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from geoml.data.loading.load import load_table
from geoml.data.loading.offers import with_offers
from geoml.data.loading.targets import Wanted, load_targets
from geoml.data.overview import extent
from geoml.data.parsing.cells import UNCALCULATED
from geoml.data.parsing.numbers import Fault
from geoml.data.prepare.faults import Choices, Undecided, example_meaning, yaml_text
from geoml.data.prepare.stacking import SHEET_COLUMN
from geoml.data.roles.doses import may_be_dose
from geoml.data.roles.replicates import IDLE_COUNT, idle_counts
from geoml.data.roles.sources import plural_of
from geoml.data.roles.target_scale import natural_limits, spans_a_decade, spans_decades
from geoml.data.settings import DatasetSettings
from geoml.data.table import Exclusion, Table
from geoml.errors import UserError, listed
from geoml.wording import counted, joined

_KNOWN_BEFORE = "each must be known before the test: delete any that the test itself measures"
_WIDEST_ALIGNED = 60
_LONGEST_LIST = 80  # characters of names on one line


def first_spec(targets: Sequence[DatasetSettings], path: str) -> tuple[str, Choices]:
    """The spec's text, with `path` for its table, and the choices that it leaves open."""
    offered = [with_offers(settings) for settings in targets]
    targets = [settings for settings, _ in offered]
    tables, choices = _survey(targets)
    table = max(tables, key=lambda each: len(each.y))
    doses = list(dict.fromkeys(name for each in tables for name in _blank_doses(each, choices)))
    modelled = choices.are_sparse and not doses
    if len(tables) == 1:
        aim = f"{table.schema.target.label} from {len(table.y):,} rows of"
        columns = _one_target(table, choices, offers=offered[0][1])
    else:
        aim = f"{joined([each.schema.target.label for each in tables])} from"
        columns = _several_targets(tables, choices)
    same_groups = len({each.copy_settings.group for each in tables}) == 1
    lines = [
        f"# Predicts {aim} {Path(path).name}.",
        "# `geoml check` shows the table as understood; `geoml run` fits it and writes a report.",
        "dataset:",
        f"  path: {yaml_text(path)}",
        *_sheet_lines(targets),
        *_reading_lines(targets[0]),
        *columns,
        *(_group_lines(table) if same_groups else ()),
        *_choice_lines(choices),
        *(_model_lines(choices) if modelled else _missing_lines(choices, table, doses)),
        "models: auto",
    ]
    if modelled:
        choices = replace(choices, blanks={})
    # A control character from the table would make the file no YAML, even in a comment.
    return "".join("".join(filter(str.isprintable, line)) + "\n" for line in lines), choices


def _one_target(table: Table, choices: Choices, offers: list[str]) -> Iterator[str]:
    yield f"  target: {yaml_text(table.schema.target.name)}  # {extent(table.schema.target, table.y)}"
    yield from offers
    yield from (f"  {key}: {value}" for key, value in _scale_settings(table).items())
    yield from _features([table], choices)
    yield from _left_out(table.excluded)


def _several_targets(tables: Sequence[Table], choices: Choices) -> Iterator[str]:
    by_name = {yaml_text(table.schema.target.name): table for table in tables}
    yield "  target:"
    for name, table in by_name.items():
        yield f"    - {name}  # {counted(len(table.y), 'result')}, {extent(table.schema.target, table.y)}"
    scales = {name: _scale_settings(table) for name, table in by_name.items()}
    for key in ("scale", "limits"):
        if own := [f"    {name}: {each[key]}" for name, each in scales.items() if key in each]:
            yield from [f"  {key}:", *own]
    inputs = {column.name for table in tables for column in table.schema.inputs}
    if all(inputs <= set(table.frame.columns) for table in tables):
        yield from _features(tables, choices)
    else:  # the targets are on different sheets
        yield f"  features:  # {_KNOWN_BEFORE}"
        for name, table in by_name.items():
            yield f"    {name}: {_list(column.name for column in table.schema.inputs)}"
    listed_above = inputs | {table.schema.target.name for table in tables}
    unused = {
        item.name: item
        for table in reversed(tables)
        for item in table.excluded
        if item.what == "column" and item.name not in listed_above
    }
    yield from _left_out(list(unused.values()))


def _list(names: Iterable[str]) -> str:
    return f"[{', '.join(map(yaml_text, names))}]"


def _one_or_more(names: Sequence[str]) -> str:
    return yaml_text(names[0]) if len(names) == 1 else _list(names)


def _sheet_lines(targets: Sequence[DatasetSettings]) -> Iterator[str]:
    sheets = {settings.target: settings.sheet for settings in targets if settings.sheet}
    if len(set(sheets.values())) > 1:
        yield f"  sheet: {_mapping({target: _one_or_more(own) for target, own in sheets.items()})}"
    elif targets[0].sheet:
        yield f"  sheet: {_one_or_more(targets[0].sheet)}"


def _reading_lines(settings: DatasetSettings) -> Iterator[str]:
    if settings.join:
        yield f"  join: {_one_or_more(settings.join)}"
    if settings.encoding:
        yield f"  encoding: {yaml_text(settings.encoding)}"
    if settings.header_row:
        yield f"  header_row: {settings.header_row}"


def _scale_settings(table: Table) -> dict[str, str]:
    """Each value with its comment."""
    settings = {}
    if spans_decades(table.y):
        settings["scale"] = "log  # the results span decades, so errors count as factors"
    elif _are_sites(table) and spans_a_decade(table.y):
        settings["scale"] = "log  # sites differ by factors, so errors count as factors"
    low, high = natural_limits(table.y)
    if high is not None:
        settings["limits"] = f"[{low:g}, {high:g}]  # the results pile up at {high:g}"
    return settings


def _load(targets: Sequence[DatasetSettings], barred: dict[str, str]) -> list[Table]:
    if len(targets) == 1:
        return [load_table(targets[0], from_spec=False, barred=barred)]
    return [each.table for each in load_targets(list(map(Wanted, targets)), from_spec=False, barred=barred)]


def _survey(targets: Sequence[DatasetSettings]) -> tuple[list[Table], Choices]:
    """A table with open choices is read without the cells in question, only to describe it."""
    try:
        return _load(targets, barred={}), Choices()
    except Undecided as undecided:
        choices = undecided.choices
        faults = [fault for own in choices.faults.values() for fault in own]
        if not choices or any(fault.text == UNCALCULATED for fault in faults):
            raise
        trial = {
            "replace": {
                name: {fault.text: "" for fault in own} for name, own in _unreadable(choices).items()
            },
            "missing": "model" if choices.are_sparse else "median",
            "exclude": {f"row {row}": "may be a summary" for row in choices.summaries},
            "decimal": "point" if _read_two_ways(choices) else None,
        }
        try:
            settled = [settings.model_copy(update=trial) for settings in targets]
            return _load(settled, barred=choices.columns), choices
        except UserError:
            raise undecided from None


def _read_two_ways(choices: Choices) -> list[str]:
    """The cells whose decimal mark is in doubt."""
    return [fault.text for own in choices.faults.values() for fault in own if fault.kind == "two ways"]


def _unreadable(choices: Choices) -> dict[str, list[Fault]]:
    """By column, the cells that are no numbers under either decimal mark."""
    return {
        name: faults
        for name, own in choices.faults.items()
        if (faults := [fault for fault in own if fault.kind != "two ways"])
    }


def _features(tables: Sequence[Table], choices: Choices) -> Iterator[str]:
    remarks: dict[str, str] = {}
    for table in sorted(tables, key=lambda each: -len(each.y)):
        for column, values in zip(table.schema.inputs, table.X.T, strict=True):
            remarks.setdefault(column.name, extent(column, values))
    for name in set.intersection(*(set(idle_counts(each.schema.inputs, each.X, each.y)) for each in tables)):
        remarks[name] = f"{IDLE_COUNT}: delete it if it only numbers the specimens"
    if choices.columns:
        yield "  ## CHOOSE the inputs. Each must be known before the test. Add any of these that is one:"
        yield from (f"  ##   {doubt}" for doubt in choices.for_columns())
        yield f"  # features: {_list(remarks)}"
        return
    if not remarks:
        yield "  features: []  # with no input, the model is a constant"
        return
    yield f"  features:  # {_KNOWN_BEFORE}"
    width = min(max(len(yaml_text(name)) for name in remarks), _WIDEST_ALIGNED)
    for name, remark in remarks.items():
        line = f"    - {yaml_text(name):{width}}  # {remark}"
        without = [
            each.schema.target.name for each in tables if name not in (each.copy_settings.features or ())
        ]
        yield f"{line}; not for {joined(without)}" if without else line


def _left_out(excluded: Sequence[Exclusion]) -> Iterator[str]:
    rows = Counter(item.reason.partition(": ")[0] for item in excluded if item.what == "row")
    if excluded:
        yield "  # Left out:"
    yield from (f"  #   {item.name} - {item.reason}" for item in excluded if item.what == "column")
    yield from (f"  #   {counted(count, 'row')} - {reason}" for reason, count in rows.items())


def _group_lines(table: Table) -> Iterator[str]:
    settings = table.copy_settings
    if not settings.group:
        return
    if _are_sites(table):
        yield "  # Each site stays on one side of every split, so the errors are those of a new one."
        yield "  # Its own tests correct a site's predictions, and `geoml update` adds more."
        yield "  # For independent rows, write `group: []` in place of this line."
        yield f"  site: {yaml_text(settings.group[0])}"
        return
    yield "  # Rows that agree in `group` belong together. They stay on one side of every split, so"
    yield f"  # the errors are those {table.schema.question}. For independent rows, write `group: []`."
    if settings.derive:
        yield f"  derive: {_mapping({name: yaml_text(text) for name, text in settings.derive.items()})}"
    names = list(map(yaml_text, settings.group))
    if sum(map(len, names)) < _LONGEST_LIST:
        yield f"  group: {_list(settings.group)}"
    else:
        yield from ["  group:", *(f"    - {name}" for name in names)]


def _are_sites(table: Table) -> bool:
    settings = table.copy_settings
    if not settings.group:
        return False
    name, *others = settings.group
    is_place = plural_of(name) in ("sites", "boreholes") or name.startswith(SHEET_COLUMN)
    return is_place and not others and name not in (settings.features or ())


def _choice_lines(choices: Choices) -> Iterator[str]:
    """Each is valid once its leading # is deleted."""
    if choices.summaries:
        yield "  ## CHOOSE whether these rows are summaries. If not, write `keep_summaries: true`."
        yield f"  # exclude: {_mapping({f'row {row}': 'a summary' for row in choices.summaries})}"
    if doubtful := _read_two_ways(choices):
        yield f"  ## CHOOSE the decimal mark, point or comma: {listed(doubtful, 3)} could be read both ways."
        yield "  # decimal: point"
    if meanings := _example_meanings(choices):
        yield '  ## CHOOSE what these cells mean: a number, or "" for a blank. The values are only examples.'
        yield f"  # replace: {_mapping({name: _mapping(own) for name, own in meanings.items()})}"


def _example_meanings(choices: Choices) -> dict[str, dict[str, str]]:
    return {
        name: {fault.text: example_meaning(fault) for fault in own}
        for name, own in _unreadable(choices).items()
    }


def _blank_doses(table: Table, choices: Choices) -> list[str]:
    return [
        column.name
        for column, values in zip(table.schema.inputs, table.X.T, strict=True)
        if column.name in choices.blanks and column.levels is None and may_be_dose(column.name, values)
    ]


def _model_lines(choices: Choices) -> Iterator[str]:
    yield f"  # Of {choices.rows:,} rows, {choices.complete_rows:,} have every input."
    yield "  missing: model  # a blank was not measured: each row is predicted from the inputs that it has"


def _missing_lines(choices: Choices, table: Table, doses: list[str]) -> Iterator[str]:
    target = table.schema.target.name
    # These have blanks only once `replace` has made them.
    emptied = [
        name for name, own in _example_meanings(choices).items() if '""' in own.values() and name != target
    ]
    one_group = {
        name: "zero" for name in table.groups_with_blanks if name not in (table.copy_settings.features or ())
    }
    described = {name: f"{name} ({count})" for name, count in choices.blanks.items()}
    described |= {name: name for name in emptied if name not in choices.blanks}
    if described:
        yield f"  ## CHOOSE what to do with blanks in {listed(described.values())}:"
        yield f"  ## {choices.for_blanks()}."
        rules = dict.fromkeys(described, "drop")
        if choices.are_sparse:
            rules = dict.fromkeys(described, "model") | dict.fromkeys(doses, "zero")
        yield f"  # missing: {_mapping(rules | one_group)}"
    elif one_group:
        yield f"  missing: {_mapping(one_group)}  # the rows without a label are one group"


def _mapping(items: dict[str, str]) -> str:
    return "{" + ", ".join(f"{yaml_text(key)}: {value}" for key, value in items.items()) + "}"
