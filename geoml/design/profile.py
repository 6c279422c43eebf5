"""The numbers of a profile: a table's own rows against depth, borehole by borehole."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints
from geoml.columns import Column
from geoml.data.loading.new_rows import read_numbers_of
from geoml.data.parsing.cells import label_key, text_of
from geoml.data.parsing.names import Header, matches
from geoml.data.roles.sources import plural_of
from geoml.data.table import NewRows
from geoml.errors import UserError, listed, name_hint
from geoml.evaluation.formula_bounds import FormulaCalibration
from geoml.runs.added_columns import beside
from geoml.runs.folder import Run
from geoml.runs.prediction import PredictOptions, predict_rows
from geoml.wording import counted

MOST_PANELS = 24
_PLACES = ("sites", "boreholes")
_HEIGHT = re.compile(r"(?<![a-z])(?:elev\w*|(?<!ground )level|rl|m?a?od)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Profile:
    """Arrays have a value for each row of `answer`, in the target's units."""

    target: Column
    log: bool
    label: str
    level: float
    probability: float
    design_of: str
    axis: Column
    depth: Floats
    measured: Floats
    answer: pd.DataFrame  # as `predict` gives it
    published: dict[str, Floats]  # by label
    panels: dict[str, Ints]  # the rows of each, in order of depth, by its title
    assumptions: list[str]
    notices: list[str]

    @property
    def grows_downwards(self) -> bool:
        """A depth does. An elevation does not, nor does a depth that is written as a negative number."""
        is_height = _HEIGHT.search(self.axis.name) and "depth" not in self.axis.name.lower()
        return not is_height and bool(np.nanmax(self.depth) > 0)

    def column(self, name: str) -> Floats:
        return self.answer[name].to_numpy(float, na_value=np.nan)

    def table(self) -> pd.DataFrame:
        """Every row in the table's own order, with the columns of `predict` and all else that is drawn."""
        added = {"measured": self.measured} | {f"published: {k}": v for k, v in self.published.items()}
        return beside(self.answer, added)


def profile(
    run: Run,
    rows: NewRows,
    x: str,
    by: str | None,
    *,
    model: str | None,
    level: float,
    probability: float,
    design_of: str,
) -> Profile:
    schema = run.models.schema
    label = run.models.label(model)
    answer, notices = predict_rows(run, rows, PredictOptions(label, level, probability, design_of))
    axis = _axis(run, rows, x)
    depth = read_numbers_of(axis, rows, schema)
    if np.isnan(depth).all():
        raise UserError(f"--x {x}: the column {axis.name} holds no numbers. Name the column of depths.")
    if without_depth := int(np.isnan(depth).sum()):
        notices.append(f"Not drawn, for want of {axis.name}: {counted(without_depth, 'row')}.")
    try:
        measured = read_numbers_of(schema.target, rows, schema)
    except UserError as error:
        measured = np.full(len(depth), np.nan)
        cause = error.problems[0].replace("The data frame", "The table")
        notices.append(f"No measured points are drawn. {cause}")
    if outside := int(answer["outside_domain"].sum()):
        notices.append(f"{outside} of {len(answer)} rows are outside the training data: see outside_reason.")
    notices += _unused_tests(answer, measured)
    published = _published(run, rows, but=label)
    if undrawn := [name for name, values in published.items() if np.isnan(values).all()]:
        notices.append(f"Not drawn, since no row has all of its inputs: {listed(undrawn)}.")
    calibration = run.models.calibrations[label]
    return Profile(
        target=schema.target,
        log=schema.scale.log,
        label=label,
        level=level,
        probability=probability,
        design_of=design_of,
        axis=axis,
        depth=depth,
        measured=measured,
        answer=answer,
        published=published,
        panels=_panels(rows.frame, by, depth),
        assumptions=calibration.assumptions(probability),
        notices=notices,
    )


def _axis(run: Run, rows: NewRows, x: str) -> Column:
    """One of the model's columns, which may be a derived one, or else any other of the table's."""
    schema = run.models.schema
    known = [column for column in (*schema.inputs, *schema.sources) if column.levels is None]
    if len(found := matches(x, [Header(column.name) for column in known], False)) == 1:
        return known[found[0]]
    return Column(_column_of(rows.frame, x, "--x"))


def _column_of(frame: pd.DataFrame, name: str, option: str) -> str:
    names = list(frame.columns)
    found = [names[index] for index in matches(name, list(map(Header, names)), False)]
    if len(found) > 1:
        raise UserError(f"{option} {name} fits the columns {listed(found)}. Write one in full.")
    if not found:
        raise UserError(f"{option} {name} is not a column of the table. {name_hint(name, names)}")
    return found[0]


def _unused_tests(answer: pd.DataFrame, measured: Floats) -> list[str]:
    if "site_tests" not in answer or not np.isfinite(measured[answer["site_tests"].fillna(1) == 0]).any():
        return []
    return ["The measured points have not corrected these predictions. For that, run geoml update first."]


def _published(run: Run, rows: NewRows, but: str) -> dict[str, Floats]:
    """Each relation as its authors give it, at the rows that have all of its inputs."""
    models = run.study_models
    answered = ~np.isin(np.arange(len(rows.frame)), list(rows.unanswered))
    relations = {}
    for label, calibration in models.calibrations.items():
        if isinstance(calibration, FormulaCalibration) and calibration.published and label != but:
            values = models.schema.scale.back(models.predict(label, rows.X)[0])
            relations[label] = np.full(len(answered), np.nan)
            relations[label][answered] = np.where(models.lacks_an_input(label, rows.X), np.nan, values)
    return relations


def _panels(frame: pd.DataFrame, by: str | None, depth: Floats) -> dict[str, Ints]:
    """By default, a panel for each borehole of each site. Two sites may both have a BH1."""
    order = np.argsort(depth, kind="stable")[: np.isfinite(depth).sum()]
    if by is None:
        found = [next((name for name in frame if plural_of(str(name)) == kind), None) for kind in _PLACES]
        columns = [str(name) for name in found if name is not None]
        varied = [name for name in columns if frame[name].nunique() > 1]
        columns = varied or columns[-1:]
    else:
        columns = [_column_of(frame, by, "--by")]
    titles: dict[str, str] = {}  # by a key that spellings of one name share
    members: dict[str, list[int]] = {}
    for row in np.sort(order):
        title = ", ".join(_title(name, frame[name].iloc[row]) for name in columns)
        members.setdefault(titles.setdefault(label_key(title), title), []).append(row)
    if len(members) > MOST_PANELS:
        raise UserError(
            f"{listed(columns)} would make {len(members)} panels, and the limit is {MOST_PANELS}. "
            "Give a table of one site, or name another column with --by."
        )
    return {title: order[np.isin(order, own)] for title, own in members.items()}


def _title(column: str, cell: Any) -> str:
    """`BH1` speaks for itself, and `12` does not."""
    text = "" if pd.isna(cell) else text_of(cell)
    if not text:
        return f"No {column}"
    return text if any(map(str.isalpha, text)) else f"{column} {text}"
