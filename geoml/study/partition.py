"""The splits that a spec asks of a table, or the reason that it is too small for them."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Ints, derive_seed
from geoml.data.splits import (
    Split,
    count_blocks,
    deal_folds,
    find_blocks,
    hold_out,
    renumber,
    spread_neighbours,
)
from geoml.data.table import Table
from geoml.errors import UserError
from geoml.evaluation.bootstrap import effective_blocks
from geoml.evaluation.checks import Check
from geoml.models.base import Kind
from geoml.spec.document import Document
from geoml.spec.schema import FOLDS, Spec, SplitSettings
from geoml.study.limits import outer_problem
from geoml.wording import counted

_FIFTH = 0.2
# The RMSE of n independent errors with a kurtosis of k has a relative standard error of
# sqrt((k - 1) / 4n). At the k = 6 of a long-tailed table, a fifth of this many rows brings it to 5 %.
_LONG_TABLE = 2500
# So few groups fall into five folds very unevenly. Each is then a fold, which leaves nothing to chance.
_FEW_GROUPS = 8
# Up to this many, the spec's own folds are the outer folds too, at no more cost than five others.
_MOST_SHARED_FOLDS = 10
# Among more blocks than this, the luck of the deal averages out.
_MOST_BLOCKS_SPREAD = 100
_LEAST_IMPORTANCE_ROWS = 3


@dataclass(frozen=True)
class Partition:
    settings: SplitSettings  # with nothing left to a default, so that they give this partition again
    blocks: Ints
    main: Split  # the study that is delivered
    outer: tuple[tuple[Split, ...], ...]  # for each shuffle, a split for each outer fold

    @property
    def parts(self) -> list[str]:
        return [*self.main.parts, "test"] if self.outer else list(self.main.parts)

    @property
    def splits(self) -> list[Split]:
        return [self.main, *(split for shuffle in self.outer for split in shuffle)]

    @property
    def importance_part(self) -> str | None:
        """The held-out rows on which the importance of the inputs is measured."""
        if self.outer:
            return "test"
        parts = self.main.parts
        held_out = [part for part in ("test", "validation", "cv") if part in parts]
        ample = [part for part in held_out if len(parts[part]) >= _LEAST_IMPORTANCE_ROWS]
        return next(iter(ample + held_out), None)


def partition_table(spec: Spec, table: Table, document: Document, blocks: Ints) -> Partition:
    """Where the spec does not say which rows to test on, every row is tested, if the table allows it."""

    def partition(**changes: float) -> Partition:
        return _Partitioner(spec.split.model_copy(update=changes), spec.seed, table, blocks, document).build()

    split = spec.split
    if split.test is not None:
        return partition()
    if split.repeats > 1:
        return partition(**_every_row(split, table, blocks))
    refuses_outer = "outer" in split.model_fields_set or "test" in (spec.ranking.parts or ())
    if refuses_outer or effective_blocks(blocks) >= _LONG_TABLE:
        return partition(test=_FIFTH)
    with suppress(UserError):
        nested = partition(**_every_row(split, table, blocks))
        if all(map(_can_train, nested.splits)):
            return nested
    # Too few rows for a study inside each fold. The folds alone still score every row.
    checks_test = any(Check.parse(line).column.startswith("test_") for line in spec.checks)
    return partition(test=_FIFTH if checks_test or not split.folds else 0)


def partition_of_rows(shared: Partition, rows: Ints) -> Partition:
    """What is left of a partition for one target, which has only these of its rows.

    Each row keeps its part and its fold. A fold without any is dropped, and so are the outer folds if one of
    them leaves too few rows for a study: the folds alone then score every row.
    """

    def own(split: Split) -> Split:
        train, validation, test = (
            np.flatnonzero(np.isin(rows, part)) for part in (split.train, split.validation, split.test)
        )
        if split.folds is None:
            return Split(train, validation, test, None)
        folds = np.unique(split.folds[np.isin(split.train, rows)], return_inverse=True)[1]
        return Split(train, validation, test, folds)

    def can_choose(split: Split) -> bool:
        lost_validation = bool(shared.main.validation.size and not split.validation.size)
        return len(split.train) > 0 and split.fold_count != 1 and not lost_validation

    main = own(shared.main)
    if not can_choose(main) or (shared.main.test.size and not main.test.size):
        raise UserError(
            f"Too few rows have a result to fill each part of the split that the targets share: {len(rows)}. "
            "Give this target a spec of its own, or change `split`."
        )
    blocks = renumber(shared.blocks[rows])
    outer = tuple(tuple(each for each in map(own, shuffle) if len(each.test)) for shuffle in shared.outer)
    splits = [split for shuffle in outer for split in shuffle]
    could_train = all(map(_can_train, shared.splits))
    if all(can_choose(split) and (_can_train(split) or not could_train) for split in splits):
        return Partition(shared.settings, blocks, main, outer)
    return Partition(shared.settings.model_copy(update={"outer": None, "repeats": 1}), blocks, main, ())


def _every_row(split: SplitSettings, table: Table, blocks: Ints) -> dict[str, int]:
    """The settings that test every row, with outer folds that are the study's own folds where they can be."""
    count = count_blocks(blocks)
    if "folds" in split.model_fields_set:
        outer = split.folds if 3 <= split.folds <= _MOST_SHARED_FOLDS else min(FOLDS, count)
        return {"test": 0, "outer": max(outer, 2)}
    folds = count if table.groups is not None and count <= _FEW_GROUPS else min(FOLDS, count)
    if split.validation:  # it takes some of the blocks, so the inner folds are counted later
        return {"test": 0, "outer": max(folds, 2)}
    return {"test": 0, "outer": max(folds, 2), "folds": max(folds, 2)}


def _can_train(split: Split) -> bool:
    """Whether any kind has rows enough, in the training part and with its largest fold left out."""
    largest_fold = 0 if split.folds is None else int(np.bincount(split.folds).max())
    return len(split.train) >= Kind.least_rows and len(split.train) - largest_fold >= Kind.least_rows / 2


class _Partitioner:
    def __init__(
        self, settings: SplitSettings, seed: int, table: Table, blocks: Ints, document: Document
    ) -> None:
        self._settings = settings
        self._seed = seed
        self._table = table
        self._blocks = blocks
        self._document = document
        self._rows = np.arange(len(table.y))

    def build(self) -> Partition:
        if self._table.parts is not None:
            named = np.array(self._table.parts)
            train, validation, test = (self._rows[named == part] for part in ("train", "validation", "test"))
        else:
            test = self._hold_out(self._rows, "test")
            train, validation = self._train_and_validation(test)
        self._settle_folds(train)
        folds = self._outer_folds(0) if self._shares_folds else self._deal(self._blocks[train])
        main = Split(train, validation, test, folds)
        shuffles = range(self._settings.repeats if self._settings.outer else 0)
        outer = tuple(self._outer_splits(shuffle) for shuffle in shuffles)
        return Partition(self._settings, self._blocks, main, outer)

    def _settle_folds(self, train: Ints) -> None:
        """Three sites are three folds, unless the spec itself asks for more."""
        folds = self._settings.folds
        blocks = count_blocks(self._blocks[train])
        if "folds" not in self._settings.model_fields_set and 2 <= blocks < folds:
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

    def _deal(self, blocks: Ints) -> Ints | None:
        # Inside an outer fold there may be fewer blocks than the folds asked for.
        count = min(self._settings.folds, count_blocks(blocks))
        return deal_folds(blocks, count, derive_seed(self._seed, "folds")) if count else None

    @property
    def _shares_folds(self) -> bool:
        """Whether the outer folds are also the inner ones.

        The fit without fold i is then the study's own fold fit and the whole fit of outer fold i, and the fit
        without folds i and j serves both outer folds: 16 fits for five folds, in place of 36.
        """
        settings = self._settings
        return settings.outer == settings.folds and settings.folds >= 3 and not settings.validation

    def _outer_splits(self, shuffle: int) -> tuple[Split, ...]:
        folds = self._outer_folds(shuffle)
        splits = []
        for fold in range(int(folds.max()) + 1):
            test = self._rows[folds == fold]
            train, validation = self._train_and_validation(test)
            if self._shares_folds:
                inner: Ints | None = np.unique(folds[train], return_inverse=True)[1]
            else:
                inner = self._inner_folds(train)
            splits.append(Split(train, validation, test, inner))
        return tuple(splits)

    def _outer_folds(self, shuffle: int) -> Ints:
        outer = self._settings.outer
        count = outer if isinstance(outer, int) else count_blocks(self._blocks)
        if problem := outer_problem(count, self._settings.repeats, len(self._rows)):
            raise self._refusal("outer", problem)
        if not isinstance(outer, int):
            self._require_groups_apart()
            return renumber(self._blocks)
        self._require(self._rows, outer, "outer", f"{outer} outer folds")
        as_main = self._shares_folds and shuffle == 0
        seed = derive_seed(self._seed, "folds") if as_main else derive_seed(self._seed, "outer", shuffle)
        folds = deal_folds(self._blocks, outer, seed)
        if count_blocks(self._blocks) > _MOST_BLOCKS_SPREAD:
            return folds
        numeric = [column.levels is None for column in self._table.schema.inputs]
        return spread_neighbours(folds, self._blocks, self._table.X[:, numeric])

    def _inner_folds(self, train: Ints) -> Ints | None:
        blocks = self._blocks[train]
        if count_blocks(blocks) == 1:
            # Of two groups one is left to choose on. Its rows are parted; the other tests the choice.
            blocks = find_blocks(self._table.X[train], None, self._settings.keep_replicates)
        if count_blocks(blocks) < 2:
            self._require(train, 2 if self._settings.folds else 1, "folds", "folds inside each outer fold")
        return self._deal(blocks)

    def _require_groups_apart(self) -> None:
        groups = self._table.groups
        if groups is None:
            raise self._refusal("outer", "split.outer: groups needs dataset.group.")
        blocks = count_blocks(self._blocks)
        if blocks < min(3, count_blocks(groups)):
            raise self._refusal(
                "outer",
                "split.outer: groups leaves out each group, but rows with identical inputs tie the "
                f"{count_blocks(groups)} groups into {blocks}. "
                "If such rows in different groups are no replicates, set split.keep_replicates: false.",
            )

    def _require(self, rows: Ints, least: int, key: str, purpose: str) -> None:
        """Refuse `rows` if they are fewer than `least` blocks."""
        count = count_blocks(self._blocks[rows])
        if count >= least:
            return
        if not len(rows):
            raise UserError(f"{self._document.locate(('split',))}The split leaves no rows to train on.")
        found = str(count)
        remedies = [f"split.{key}: 0" if count < 2 else f"a lower split.{key}"]
        if self._table.groups is not None and count < len(rows):
            found = f"{len(rows)} in {counted(count, 'group')}, and a group stays whole"
            remedies.append("dataset.group: [] if the rows are independent")
            if count < count_blocks(self._table.groups[rows]):
                remedies.append("split.keep_replicates: false, since rows with identical inputs join groups")
        elif count < len(rows):
            found = (
                f"{len(rows)} in {counted(count, 'set')} with identical inputs, and such a set stays whole"
            )
            remedies.append("split.keep_replicates: false")
        raise self._refusal(
            key, f"Too few rows for {purpose}: there are {found}. Set {', or '.join(remedies)}."
        )

    def _refusal(self, key: str, text: str) -> UserError:
        return UserError(self._document.locate(("split", key)) + text)
