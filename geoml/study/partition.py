"""The splits that a spec asks of a table, or the reason that it is too small for them."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Ints, derive_seed
from geoml.data.splits import Split, count_blocks, deal_folds, find_blocks, hold_out, renumber
from geoml.data.table import Table
from geoml.errors import UserError
from geoml.spec.document import Document
from geoml.spec.schema import Spec


@dataclass(frozen=True)
class Partition:
    blocks: Ints
    main: Split  # the study that is delivered
    outer: tuple[tuple[Split, ...], ...]  # for each shuffle, a split for each outer fold

    @property
    def parts(self) -> list[str]:
        return [*self.main.parts, *(["test"] if self.outer else [])]

    @property
    def splits(self) -> list[Split]:
        return [self.main, *(split for shuffle in self.outer for split in shuffle)]


class Partitioner:
    def __init__(self, spec: Spec, table: Table, document: Document) -> None:
        self._seed, self._settings, self._table, self._document = spec.seed, spec.split, table, document
        self._blocks = find_blocks(table.X, table.groups, spec.split.keep_replicates)
        self._rows = np.arange(len(table.y))

    def partition(self) -> Partition:
        if self._table.parts is not None:
            named = np.array(self._table.parts)
            train, validation, test = (self._rows[named == part] for part in ("train", "validation", "test"))
        else:
            test = self._hold_out(self._rows, "test")
            train, validation = self._train_and_validation(test)
        self._settle_folds(train)
        shuffles = range(self._settings.repeats if self._settings.outer else 0)
        main = Split(train, validation, test, self._folds(train))
        return Partition(self._blocks, main, tuple(self._outer_splits(shuffle) for shuffle in shuffles))

    def _settle_folds(self, train: Ints) -> None:
        """Three sites are three folds, unless the spec itself asks for more."""
        folds, blocks = self._settings.folds, count_blocks(self._blocks[train])
        if "folds" not in self._settings.model_fields_set and 2 <= blocks < folds <= len(train):
            self._settings = self._settings.model_copy(update={"folds": blocks})
        else:
            self._require(train, max(folds, 1), "folds", f"{folds} folds of the training part")

    def _train_and_validation(self, test: Ints) -> tuple[Ints, Ints]:
        rest = np.setdiff1d(self._rows, test)
        validation = self._hold_out(rest, "validation")
        return np.setdiff1d(rest, validation), validation

    def _hold_out(self, rows: Ints, part: str) -> Ints:
        share = getattr(self._settings, part)
        if not share:
            return rows[:0]
        self._require(rows, 2, part, f"a {part} part")
        return rows[hold_out(self._blocks[rows], share * len(self._rows), derive_seed(self._seed, part), 1)]

    def _folds(self, train: Ints) -> Ints | None:
        # Inside an outer fold there may be a block fewer than the folds asked for.
        count = min(self._settings.folds, count_blocks(self._blocks[train]))
        return deal_folds(self._blocks[train], count, derive_seed(self._seed, "folds")) if count else None

    def _outer_splits(self, shuffle: int) -> tuple[Split, ...]:
        outer = self._settings.outer
        if isinstance(outer, int):
            self._require(self._rows, outer, "outer", f"{outer} outer folds")
            folds = deal_folds(self._blocks, outer, derive_seed(self._seed, "outer", shuffle))
        else:
            folds = renumber(self._blocks)
            self._require_groups_apart()
        splits = []
        for fold in range(int(folds.max()) + 1):
            test = self._rows[folds == fold]
            train, validation = self._train_and_validation(test)
            self._require(train, 2 if self._settings.folds else 1, "folds", "folds inside each outer fold")
            splits.append(Split(train, validation, test, self._folds(train)))
        return tuple(splits)

    def _require_groups_apart(self) -> None:
        groups, blocks = self._table.groups, count_blocks(self._blocks)
        if groups is not None and blocks < min(3, count_blocks(groups)):
            raise UserError(
                f"{self._document.locate(('split', 'outer'))}split.outer: groups leaves out each group, "
                f"but rows with identical inputs tie the {count_blocks(groups)} groups into {blocks}. "
                "If such rows in different groups are no replicates, set split.keep_replicates: false."
            )

    def _require(self, rows: Ints, least: int, key: str, purpose: str) -> None:
        count = count_blocks(self._blocks[rows])
        if count >= least:
            return
        if not len(rows):
            raise UserError(f"{self._document.locate(('split',))}The split leaves no rows to train on.")
        found, advice, plural = f"{count}", "", "s" * (count > 1)
        if self._table.groups is not None and count < len(rows):
            found = f"{len(rows)} in {count} group{plural}, and a group stays whole"
            if count < count_blocks(self._table.groups[rows]):
                advice = ", or split.keep_replicates: false, since rows with identical inputs join groups"
        elif count < len(rows):
            found = f"{len(rows)} in {count} set{plural} with identical inputs, and such a set stays whole"
            advice = ", or split.keep_replicates: false"
        remedy = f"split.{key}: 0" if count < 2 else f"a lower split.{key}"
        raise UserError(
            f"{self._document.locate(('split', key))}Too few rows for {purpose}: there are {found}. "
            f"Set {remedy}{advice}."
        )
