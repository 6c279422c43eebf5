"""A spec's `dataset` with each of its names resolved to a column of the sheet."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import TypeVar

from geoml.data.parsing.cells import label_key, text_of
from geoml.data.parsing.names import Header, clean, matches
from geoml.data.parsing.units import is_unit, same_unit
from geoml.data.prepare.replacing import chained
from geoml.data.prepare.values import Rules, Values, closure
from geoml.data.readers.sheet import Reading, Sheet, column_letter
from geoml.data.settings import DatasetSettings
from geoml.errors import UserError, listed, name_hint, nearest
from geoml.formula import Formula, FormulaError, parse
from geoml.formula.tree import Name, substitute

T = TypeVar("T")
MAX_DERIVED = 200
_LONGEST_HINT = 60
_WORD_LIKENESS = 0.8


def reading_for(settings: DatasetSettings, from_spec: bool = True) -> Reading:
    wide = [name for columns in settings.series.values() for name in columns.values()]
    wanted = wide or [settings.target]
    for name, text in reversed(settings.derive.items()):
        with suppress(FormulaError):  # reported once the sheet is read, with all else
            if name in wanted:
                wanted = [other for other in wanted if other != name] + list(parse(text, True).names)
    replaced: list[str] = []
    for key, meaning in settings.replace.items():
        replaced += meaning if isinstance(meaning, dict) else [key]
    return Reading(
        wanted,
        also_wanted=settings.features or (),
        sheets=settings.sheet or (),
        encoding=settings.encoding,
        decimal={"point": ".", "comma": ",", None: None}[settings.decimal],
        header_row=settings.header_row,
        text=settings.categorical,
        replaced={label_key(text_of(old)) for old in replaced},
        from_spec=from_spec,
    )


class Request:
    """Every mistake is collected in `problems`. Those that leave nothing to go on are raised at once."""

    def __init__(
        self,
        settings: DatasetSettings,
        sheet: Sheet,
        reading: Reading,
        part: str | None,
        locate: Callable[[str], str],
    ) -> None:
        self.reading = reading
        self.settings = settings
        self.sheet = sheet
        self.locate = locate
        self.problems: list[str] = []
        self.formulas: dict[str, Formula] = {}
        self._derive()
        self.user_lists_inputs = settings.features is not None
        self.where = self._formula(settings.where, "dataset.where") if settings.where is not None else None
        target = self._column(settings.target, "dataset.target")
        fatal = bool(self.problems)
        self.features = None if settings.features is None else self._columns(settings.features, "features")
        self.group = self._columns(settings.group or (), "group")
        self.site = self._column(settings.site, "dataset.site") if settings.site else None
        if self.site:
            self._group_by_site(self.site)
        self.categorical = self._columns(settings.categorical, "categorical")
        self.by = self._column(settings.by, "dataset.by") if settings.by else None
        self.part = self._column(part, "split.column") if part else None
        # The rules that the spec gives by column, rather than for the whole table.
        self.own_missing: dict[str, str] = {}
        if isinstance(settings.missing, dict):
            self.own_missing |= self._by_column(settings.missing, "missing")
        self.own_replace = self._by_column(
            {name: own for name, own in settings.replace.items() if isinstance(own, dict)}, "replace"
        )
        self.trends = self._by_column(settings.trends, "trends")
        self.labels = self._by_column(settings.labels, "labels")
        units = self._units()
        if fatal or target is None:
            raise UserError(*self.problems, *sheet.notices)  # a wrong encoding garbles the names
        self.target = target
        places = {name: index for index, name in enumerate(sheet.names) if name not in self.formulas}
        is_text = dict.fromkeys(self.categorical, True) | {target: False}
        self.outcomes = closure([target], self.formulas)  # the target, and what it is derived from
        self._blank_rules = self._missing(places)
        self.rules = Rules(places, self.formulas, self._replace(places), self._blank_rules, units, is_text)

    def refuse(self, key: str, problem: str) -> None:
        self.problems.append(f"{self.locate(key)}{problem}")

    def group_by(self, columns: Iterable[str], formula: Formula | None) -> None:
        """Take groups that the spec left open. A `formula` derives their one column."""
        self.group = list(columns)
        if formula:
            self.formulas[self.group[0]] = formula

    def count_blanks_as_none(self, name: str) -> None:
        """As if the spec said `missing: {name: zero}`."""
        self.own_missing[name] = "zero"
        self._blank_rules[name] = "zero"

    def check_formulas(self, values: Values) -> None:
        """Text in arithmetic shows only once the columns' kinds are known."""
        formulas = {f"dataset.derive.{name}": formula for name, formula in self.formulas.items()}
        if self.where:
            formulas["dataset.where"] = self.where
        for key, formula in formulas.items():
            try:
                values.evaluate(formula)
            except FormulaError as error:
                self.refuse(key, f"{key}: {error}")
                raise UserError(*self.problems) from None

    def _group_by_site(self, site: str) -> None:
        if self.settings.group is not None and self.group != [site]:
            self.refuse("dataset.group", f"dataset.site makes each {site} a group. Delete dataset.group.")
        if site in (self.features or ()):
            self.refuse(
                "dataset.site", f"{site} names the sites, so it is no input. Take it out of dataset.features."
            )
        self.group = [site]

    def _column(self, name: str, key: str) -> str | None:
        derived = list(self.formulas)
        if clean(name) in derived:
            return clean(name)
        found = self.sheet.find(name)
        if len(found) == 1:
            return self.sheet.names[found[0]]
        if found:
            columns = listed(
                f"{self.sheet.headers[index].name} in column {column_letter(index)}" for index in found
            )
            self.refuse(
                key,
                f"{name} fits {len(found)} columns of {self.sheet.origin}: {columns}. "
                f'Say which in {self._setting(key)}, e.g. "{self.sheet.names[found[0]]}".',
            )
        elif len(loose := matches(name, [Header(other) for other in derived])) == 1:
            return derived[loose[0]]
        else:
            known = [header.name[:_LONGEST_HINT] for header in self.sheet.headers if header.name] + derived
            self.refuse(
                key,
                f"{name}, in {self._setting(key)}, is not a column of {self.sheet.origin}. "
                + _hint(name, known),
            )
        return None

    def _setting(self, key: str) -> str:
        """`dataset.features` of `dataset.features.2`, or the option where there is no spec yet."""
        section, name = key.split(".")[:2]
        return self.reading.option(name) if section == "dataset" else f"{section}.{name}"

    def _columns(self, names: Iterable[str], setting: str) -> list[str]:
        found = (self._column(name, f"dataset.{setting}.{index}") for index, name in enumerate(names))
        return list(dict.fromkeys(name for name in found if name))

    def _by_column(self, items: Mapping[str, T], setting: str) -> dict[str, T]:
        found = ((self._column(name, f"dataset.{setting}.{name}"), item) for name, item in items.items())
        return {name: item for name, item in found if name}

    def _formula(self, text: str, key: str) -> Formula | None:
        """With the columns' full names, so that it means the same to whoever computes it later."""
        try:
            formula = parse(text, comparisons=True)
        except FormulaError as error:
            self.refuse(key, f"{key}: {error}")
            return None
        columns = {name: self._column(name, key) for name in formula.names}
        return Formula(substitute(formula.root, {name: Name(full) for name, full in columns.items() if full}))

    def _derive(self) -> None:
        if len(self.settings.derive) > MAX_DERIVED:
            raise UserError(
                f"{self.locate('dataset.derive')}dataset.derive is limited to {MAX_DERIVED} columns."
            )
        for name, text in self.settings.derive.items():
            key = f"dataset.derive.{name}"
            formula = self._formula(text, key) or parse("0")
            earlier = [*self.formulas.values(), formula]
            is_in_use = clean(name) in self.formulas or any(clean(name) in each.names for each in earlier)
            if is_in_use or not clean(name):
                self.refuse(
                    key, f"{key} would take the place of a column that is in use. Give it a name of its own."
                )
            self.formulas[clean(name)] = formula

    def _units(self) -> dict[str, str]:
        headers = zip(self.sheet.names, self.sheet.headers, strict=True)
        units = {name: header.unit for name, header in headers if header.unit}
        for name, unit in self._by_column(self.settings.units, "units").items():
            if name in units and is_unit(units[name]) and not same_unit(units[name], unit):
                self.refuse(
                    f"dataset.units.{name}",
                    f"dataset.units gives {name} in {unit}, but the table gives it in {units[name]}. "
                    "Units are never converted: to do that, add a column with dataset.derive.",
                )
            units[name] = unit
        return units

    def _replace(self, names: Iterable[str]) -> dict[str, dict[str, str]]:
        shared = {old: new for old, new in self.settings.replace.items() if not isinstance(new, dict)}
        merged = {name: shared | self.own_replace.get(name, {}) for name in names}
        meanings = {name: {old: new or "" for old, new in own.items()} for name, own in merged.items() if own}
        if twice := {new for own in meanings.values() for new in chained(own)}:
            self.refuse(
                "dataset.replace",
                f"dataset.replace both gives and replaces {listed(sorted(twice))}. "
                "Give each cell its final meaning, or compute a new column with dataset.derive.",
            )
        return meanings

    def _missing(self, stated: Iterable[str]) -> dict[str, str]:
        """Nothing fills in the target, and a division by zero is no blank unless its own rule says so."""
        shared = self.settings.missing
        if not isinstance(shared, str):
            return {name: rule for name, rule in self.own_missing.items() if name != self.target}
        names = [*stated, *self.formulas] if shared == "drop" else stated
        return {name: shared for name in names if name not in self.outcomes}


def _hint(name: str, known: list[str]) -> str:
    """A near miss of `UCS` is told against the stem of `UCS (kPa)` too, and then against each word."""
    stems = {Header(other).stem: other for other in known}
    words = {word: other for other in known for word in re.findall(r"[^\W_]{3,}", other)}
    close = nearest(name, known) or stems.get(nearest(name, stems) or "")
    if not close and (word := nearest(name, words, cutoff=_WORD_LIKENESS)):
        # A word that several columns share points to none of them.
        close = words[word] if sum(word in other for other in known) == 1 else None
    return name_hint(close or name, known)
