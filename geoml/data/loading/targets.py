"""A table for each of several targets, with no target among another's inputs, and with the same groups."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from geoml.arrays import Ints, Mask
from geoml.data.loading.load import table_of, tested_rows
from geoml.data.loading.specimens import select_specimens
from geoml.data.parsing.cells import text_of
from geoml.data.prepare.faults import Choices, Undecided
from geoml.data.prepare.request import Request, reading_for
from geoml.data.prepare.selection import Selection
from geoml.data.readers.files import read_sheets
from geoml.data.roles.columns import CONSTANT, EMPTY, SOURCES
from geoml.data.roles.inputs import ANOTHER_TARGET, IDLE, column_roles, result_columns
from geoml.data.roles.unvarying import REPEATED, idle_inputs, repeated_rows
from geoml.data.settings import DatasetSettings
from geoml.data.table import Exclusion, Table
from geoml.errors import UserError, listed
from geoml.wording import counted, joined


@dataclass(frozen=True)
class Wanted:
    """What a spec says of one of its targets."""

    settings: DatasetSettings
    own_features: bool = False  # they were listed for this target alone, and so are taken as they are
    named: Collection[str] = ()  # in the models' formulas


@dataclass(frozen=True)
class TargetTable:
    table: Table
    sheet: int  # the same for targets whose rows come from one sheet
    positions: Ints  # of its rows in that sheet


def load_targets(
    wanted: Sequence[Wanted],
    *,
    part_column: str | None = None,
    locate: Callable[[str], str] = lambda key: "",
    from_spec: bool = True,
    barred: Mapping[str, str] | None = None,
) -> list[TargetTable]:
    """Each target is read three times: for its other forms, for its groups and idle inputs, and for good."""
    sheets, specimens = _read_specimens([each.settings for each in wanted], locate, from_spec)
    readers = [
        _Reader(each, specimens[sheet], part_column, locate, from_spec)
        for each, sheet in zip(wanted, sheets, strict=True)
    ]
    _refuse_repeated_targets(readers, locate)
    # Where several targets give a reason, that of the first stands.
    results = {name: reason for reader in reversed(readers) for name, reason in reader.results().items()}
    results |= {reader.target: ANOTHER_TARGET for reader in readers}
    drafts = _drafts(readers, {**(barred or {}), **results})
    # Most rows show the groups best.
    leader = max(drafts, key=lambda draft: (draft.groups is not None, len(draft.y)))
    return [
        TargetTable(table, sheet, positions)
        for reader, draft, sheet in zip(readers, drafts, sheets, strict=True)
        for table, positions in [reader.table(draft, drafts, leader)]
    ]


def _read_specimens(
    targets: Sequence[DatasetSettings], locate: Callable[[str], str], from_spec: bool
) -> tuple[list[int], list[Selection]]:
    """The sheets of specimens, each once, and which of them each target has."""
    distinct: dict[tuple[str, ...], Selection] = {}
    numbers = []
    for settings in targets:
        reading = reading_for(settings, from_spec)
        sheets = read_sheets(Path(settings.path), reading, locate("dataset.path"))
        # A series makes the one target that is no column yet.
        unseen = [
            each.target
            for each in targets
            if each.target not in each.derive and not any(sheet.find(each.target) for sheet in sheets)
        ]
        selection = select_specimens(
            sheets,
            reading,
            join=settings.join,
            series=settings.series,
            target=[*unseen, settings.target][0],
            summaries=not settings.keep_summaries,
        )
        key = (selection.sheet.origin, *selection.sheet.names)
        distinct.setdefault(key, selection)
        numbers.append(list(distinct).index(key))
    return numbers, list(distinct.values())


def _refuse_repeated_targets(readers: Sequence["_Reader"], locate: Callable[[str], str]) -> None:
    names = [reader.target for reader in readers]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise UserError(f"{locate('dataset.target')}{listed(twice)} is named twice as a target.")


def _drafts(readers: Sequence["_Reader"], barred: Mapping[str, str]) -> list[Table]:
    """Raises one error with the open choices of every target."""
    drafts = []
    problems: list[str] = []
    choices = Choices()
    for reader in readers:
        try:
            drafts.append(reader.draft(barred))
        except Undecided as undecided:
            problems += undecided.problems
            choices.include(undecided.choices)
    if problems:
        error = Undecided(*dict.fromkeys(problems))
        error.choices = choices
        raise error
    return drafts


class _Reader:
    """Reads one target from its sheet of specimens."""

    def __init__(
        self,
        wanted: Wanted,
        specimens: Selection,
        part_column: str | None,
        locate: Callable[[str], str],
        from_spec: bool,
    ) -> None:
        self._wanted = wanted
        self._specimens = specimens
        self._part_column = part_column
        self._locate = locate
        self._from_spec = from_spec
        self._asked = self._request()
        self.target = self._asked.target
        selection = self._selection()
        self._values = tested_rows(self._request(), selection, Choices())
        self._rows = selection.rows
        self._roles = column_roles(self._values, self._rows)

    def results(self) -> dict[str, str]:
        """The other forms of this target, as the reason why no other target may use them."""
        forms = result_columns(self._asked, self._values, self._roles, self._rows)
        return {name: reason.replace("the target", self.target) for name, reason in forms.items()}

    def draft(self, barred: Mapping[str, str]) -> Table:
        features = self._asked.features
        if features and not self._wanted.own_features:
            features = [name for name in features if self._roles.get(name) not in (CONSTANT, EMPTY)]
        request = self._request(trends={}, **self._with_features(features))
        self._refuse_targets_in(features or (), barred)
        draft = table_of(request, self._selection(), self._wanted.named, barred)
        self._refuse_targets_in([column.name for column in draft.schema.inputs], barred)
        return draft

    def _refuse_targets_in(self, inputs: Sequence[str], barred: Mapping[str, str]) -> None:
        for name in self._asked.rules.closure(inputs):
            if name != self.target and barred.get(name) == ANOTHER_TARGET:
                raise UserError(
                    f"{self._locate('dataset.features')}{name} is a target, so it cannot be an input of "
                    f"{self.target}. Take it, and whatever is derived from it, out of dataset.features and "
                    "of the models' formulas."
                )

    def table(self, draft: Table, drafts: Sequence[Table], leader: Table) -> tuple[Table, Ints]:
        """With the leader's groups, without idle inputs and repeated rows; and its rows' positions."""
        grouping = leader.copy_settings
        columns = {*draft.frame.columns, *grouping.derive}
        if not columns >= {*(grouping.group or ()), *(column.name for column in leader.schema.sources)}:
            leader = draft  # it is on another sheet
        reasons = _why_left_out(draft)
        if self._asked.features is None:  # what names the sites of one target names those of all
            reasons = {name: SOURCES for each in drafts for name in _labels(each)} | reasons
        idle = [] if self._wanted.own_features else idle_inputs(draft, drafts)
        reasons |= dict.fromkeys(idle, IDLE)
        features = [column.name for column in draft.schema.inputs if column.name not in reasons]
        # A trend that was given for all holds for those targets that have its input.
        elsewhere = {column.name for each in drafts for column in (*each.schema.inputs, *each.schema.sources)}
        elsewhere -= set(self._asked.rules.closure(features))
        trends = {name: trend for name, trend in self._asked.trends.items() if name not in elsewhere}
        request = self._request(features=tuple(features), trends=trends, **self._groups_of(leader))
        request.user_lists_inputs = self._asked.user_lists_inputs
        for name in leader.groups_with_blanks:
            request.count_blanks_as_none(name)
        selection = self._selection()
        table = table_of(request, selection, self._wanted.named, reasons)
        # Only the series' own target is read from wide columns again.
        has_condition = any(name in self._asked.rules.closure(features) for name in table.schema.series)
        series = table.schema.series if has_condition else {}
        repeated = repeated_rows(table)
        counts_once = bool(repeated.any() or elsewhere)
        schema = replace(
            table.schema, question=leader.schema.question, series=series, counts_once=counts_once
        )
        table = replace(
            table, schema=schema, notices=(*table.notices, *_notices(self.target, idle, repeated))
        )
        positions = np.flatnonzero(selection.rows)
        places = [selection.sheet.place(None, [position]) for position in positions[repeated].tolist()]
        return _without_repeats(table, repeated, places), positions[~repeated]

    def _with_features(self, features: Sequence[str] | None) -> dict[str, object]:
        """A list with a mistake in it stays as it was written, to be refused."""
        return {} if features is None or self._asked.problems else {"features": tuple(features)}

    def _groups_of(self, leader: Table) -> dict[str, object]:
        settings = self._wanted.settings
        if settings.group is not None or settings.site:
            return {}
        found = leader.copy_settings
        derived = {name: text for name, text in found.derive.items() if name in (found.group or ())}
        return {"group": found.group, "derive": derived | settings.derive}

    def _request(self, **changes: object) -> Request:
        settings = self._wanted.settings.model_copy(update=changes)
        reading = reading_for(settings, self._from_spec)
        return Request(settings, self._specimens.sheet, reading, self._part_column, self._locate)

    def _selection(self) -> Selection:
        return Selection(self._specimens.sheet, self._specimens.left_out)


def _why_left_out(table: Table) -> dict[str, str]:
    columns = [each for each in table.excluded if each.what == "column"]
    return {each.name: each.reason.removeprefix("no input: ") for each in columns}


def _labels(table: Table) -> list[str]:
    """The columns that are no inputs because they name mixes or sites."""
    group = table.copy_settings.group or ()
    return [name for name, why in _why_left_out(table).items() if why == SOURCES or name in group]


def _notices(target: str, idle: Sequence[str], repeated: Mask) -> Iterator[str]:
    """One at most, since the idle inputs are why the rows repeat."""
    results = counted(int((~repeated).sum()), "result")
    counting = f"its {len(repeated):,} rows count as {results}"
    if idle:
        effect = f"so {counting}" if repeated.any() else "and is predicted without"
        advice = "To keep an input, list dataset.features for this target alone."
        yield f"{target} does not change with {joined(idle)}, {effect}. {advice}"
    elif repeated.any():
        yield f"{target} is repeated on rows that have the same inputs, so {counting}."


def _without_repeats(table: Table, repeated: Mask, places: Sequence[str]) -> Table:
    """One measurement, counted on each of its rows, would look exact and make every interval too narrow."""
    if not repeated.any():
        return table
    names = table.frame[table.name_column][repeated] if table.name_column else [""] * len(places)
    left_out = [
        Exclusion("row", place, text_of(name), REPEATED) for place, name in zip(places, names, strict=True)
    ]
    kept = table.of_rows(np.flatnonzero(~repeated))
    return replace(kept, excluded=(*left_out, *table.excluded))
