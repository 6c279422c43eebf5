"""Finding the training table's columns in a new one, by name, and with the same units."""

from geoml.columns import Column
from geoml.data.parsing.names import Header, matches
from geoml.data.parsing.units import same_unit
from geoml.data.prepare.values import Rules, closure
from geoml.data.readers.sheet import Sheet, column_letter
from geoml.data.roles.sources import plural_of
from geoml.data.table import Schema
from geoml.errors import NoResults, UserError, listed, nearest
from geoml.formula import Formula, parse


class ColumnMatching:
    def __init__(self, sheet: Sheet, columns: dict[str, Column]) -> None:
        self.sheet = sheet
        self.columns = columns
        self.formulas = {name: parse(c.formula, comparisons=True) for name, c in columns.items() if c.formula}
        fits = {name: sheet.find(name, any_unit=True) for name in columns}
        # A table with qt alone has no Qt, if the training table had both.
        self.fits = {
            name: [index for index in found if self._claimant(index, fits) == name]
            for name, found in fits.items()
        }

    def _claimant(self, index: int, fits: dict[str, list[int]]) -> str:
        rivals = [name for name, found in fits.items() if index in found]
        if len(rivals) == 1:
            return rivals[0]
        best = matches(self.sheet.names[index], [Header(name) for name in rivals], any_unit=True)
        return rivals[best[0]] if len(best) == 1 else ""

    def rules(self, asked: list[str], schema: Schema) -> Rules:
        """A derived column is computed, unless the table gives it and lacks what it is computed from."""
        formulas: dict[str, Formula] = {}
        available = {name for name, found in self.fits.items() if found}
        for name in closure(asked, self.formulas):
            if name not in self.formulas:
                continue
            can_be_computed = available >= set(self.formulas[name].names)
            if can_be_computed or name not in available:
                formulas[name] = self.formulas[name]
            if can_be_computed:
                available.add(name)
        stated = [name for name in closure(asked, formulas) if name not in formulas]
        absent = [name for name in stated if not self.fits[name] and schema.missing.get(name) == "model"]
        if set(stated) - {*absent, schema.target.name}:
            stated = [name for name in stated if name not in absent]
        if problems := [problem for name in stated if (problem := self._problem(name))]:
            if schema.join:
                problems.append("The study joined several sheets: name each of them with --sheet.")
            is_unmeasured = schema.target.name in asked and schema.target.name not in available
            raise (NoResults if is_unmeasured else UserError)(*problems)
        return Rules(
            {name: self.fits[name][0] for name in stated},
            formulas,
            schema.replace,
            schema.missing,
            {name: column.unit for name, column in self.columns.items() if column.unit},
            {name: column.levels is not None for name, column in self.columns.items()},
            absent,
        )

    def lookalike(self, name: str) -> str | None:
        """The unused column of the sheet that may be this one, spelt in another way."""
        taken = {index for indices in self.fits.values() for index in indices}
        others = (other for index, other in enumerate(self.sheet.names) if index not in taken)
        # `Site` is spelt much like the sensitivity `St`, but names a source.
        return nearest(name, (other for other in others if plural_of(name) or not plural_of(other)))

    def lacking(self, name: str) -> str:
        """That the sheet has no such column, and which of its others might be meant."""
        close = self.lookalike(name)
        hint = f" Is it {close}? Then rename that." if close else ""
        return f"{self.sheet.origin} has no column {self.columns[name].label}.{hint}"

    def _problem(self, name: str) -> str | None:
        origin = self.sheet.origin
        found = self.fits[name]
        column = self.columns[name]
        if not found:
            return self.lacking(name)
        if len(found) > 1:
            return f"{origin}: {name} fits the columns {listed(map(column_letter, found))}. Keep one of them."
        header = self.sheet.headers[found[0]]
        renamed = header.loose_name != Header(name).loose_name and header.name not in name
        stated = header.unit or (header.qualifier if renamed else None)
        differs = stated and not same_unit(stated, column.unit or "") and (renamed or header.unit_below)
        if column.unit and (differs or (header.dimensionless and (renamed or header.unit_below == ""))):
            has = "has no unit" if header.dimensionless else f"is in {stated}"
            return (
                f"{origin}: {header.name} {has}, but the training table had it in {column.unit}. "
                "Units are never converted: convert the values, and state the unit."
            )
        return None
