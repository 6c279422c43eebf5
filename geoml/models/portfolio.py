"""The entries of `models: auto`, chosen from the size of the training part, and whether it has sites."""

from typing import Any

from geoml.evaluation.formula_bounds import ROWS_FOR_RANKS
from geoml.models import kind_named
from geoml.models.base import Shape

Entries = dict[str, dict[str, Any]]

# The default of `ensemble.shrink` under `models: auto`.
SHRINK = 200.0
# With sites, only some members allow for them, so equal weights are a poorer first guess.
SHRINK_AT_SITES = 10.0

_ONE_TERM: Entries = {"line": {"kind": "equation", "params": {"form": "linear", "max_terms": 1}}}
_ON_A_TREND: dict[str, str | bool] = {"target": "auto", "detrend": True}
# On a short table a tree's cost hardly depends on its depth, and these serve a blend as well as 300 would.
_FEW_DEEP_TREES: dict[str, Any] = {"ntree": 100, "learning_rate": 0.12, "max_depth": 8}
_LEAST_ROWS_FOR_A_BEND = 11
_BEAM = 1  # the equation's usual search would take longer than all the other entries together
_MANY_COLUMNS = 20  # more weak effects than a written equation can hold
_WIDE = 50  # the rough part costs a pass over every pair of rows for each column
_LONG = 2000
_MOST_ROWS_GP_AT_SITES = 1000
_MOST_ROWS_RANDOM = 10_000
_VERY_LONG = 100_000
_MANY_CELLS = 2_000_000
# The columns that screening keeps. Learned directions overfit with fewer rows a column.
_ROWS_A_KEPT_COLUMN = 20
_LEAST_KEPT = 12
_MOST_KEPT = 40


def portfolio(shape: Shape, sites: bool = False, trends: bool = False) -> Entries:
    """The `models` mapping, as a user would write it."""
    if few := formulas_for_few_rows(shape):
        # A curve that goes against a trend fails, where an equation is held to it.
        return _ONE_TERM if trends and shape.columns else few
    entries: Entries = {"equation": {"kind": "equation", "params": {"beam": _BEAM}}}
    if shape.columns > _MANY_COLUMNS:
        entries["ridge"] = _entry("ridge", {}, inputs="auto")
    trees = _monotone_trees(shape) if trends else _trees(shape)
    entries |= _for_sites(shape) if sites else _processes(shape) | trees
    if not trends:
        return entries
    return {label: entry for label, entry in entries.items() if kind_named(entry["kind"]).obeys_trends}


def _for_sites(shape: Shape) -> Entries:
    """A Gaussian process takes rows as independent, so on a long table it spends its time on site offsets."""
    entries = {"multilevel": _entry("multilevel", {}, target="auto")}
    entries["boosting"] = _entry("gbm", {"ntree": 300, "splits": "random"}, target="auto")
    if shape.rows <= _MOST_ROWS_GP_AT_SITES:
        entries["gp_plain"] = _processes(shape)["gp_plain"]
    return entries


def formulas_for_few_rows(shape: Shape) -> Entries:
    """All that a very short table can bear, and none otherwise. A formula has bounds from three rows on."""
    if not shape.columns:
        return {"constant": {"kind": "curve", "params": {"formula": "m"}}}
    line = {"line": {"kind": "curve", "params": {"formula": "linear"}}}
    if shape.rows < _LEAST_ROWS_FOR_A_BEND:
        return line if shape.columns == 1 else _ONE_TERM
    if shape.rows < ROWS_FOR_RANKS and shape.columns == 1:
        return line | {"parabola": {"kind": "curve", "params": {"formula": "quadratic"}}}
    return {}


def _entry(kind: str, params: dict[str, Any], **transform: str | bool) -> dict[str, Any]:
    return {"kind": kind, "params": params, "transform": {**transform, "nonnegative": True}}


def _processes(shape: Shape) -> Entries:
    """They differ in what they assume of the law, and in their objective, so that their errors differ too.

    None takes the scatter as constant: it would follow the noise of the soft clays or the strongest mixes.
    """
    many = shape.columns > _MANY_COLUMNS
    wide = shape.columns > _WIDE
    assumptions: Entries = {
        "gp_outliers": {"kernel": "matern32", "noise": "heavy_tailed"},
        "gp_directions": {"kernel": "rbf", "directions": 2, "noise": "varying"},
        "gp_smooth": {"kernel": "rbf", "directions": 1, "noise": "varying", "rough": False},
        "gp_plain": {"kernel": "matern32", "warp_target": False, "noise": "varying", "rough": not wide},
    }
    kept = min(max(shape.rows // _ROWS_A_KEPT_COLUMN, _LEAST_KEPT), _MOST_KEPT)
    if many:
        assumptions["gp_directions"]["max_columns"] = kept
        assumptions["gp_smooth"]["max_columns"] = kept
    if wide:
        assumptions["gp_outliers"]["max_columns"] = kept
    steps = 40 if many or shape.rows > _LONG else 20
    effort = {"iterations": steps, "centres": 1500 if shape.rows <= _VERY_LONG else 500}
    # A long search on this objective would fit the errors of the few mixes at hand.
    assumptions["gp_smooth"] |= {"objective": "left_out", "iterations": steps // 2}
    return {label: _entry("gp", effort | params) for label, params in assumptions.items()}


def _trees(shape: Shape) -> Entries:
    """Random thresholds smooth the steps between few rows. Many rows can place them well."""
    long = shape.rows > _LONG
    trees = 600 if long and shape.rows * shape.columns <= _MANY_CELLS else 300
    entries = {}
    if shape.rows <= _MOST_ROWS_RANDOM:
        effort = {"ntree": trees} if long else _FEW_DEEP_TREES
        entries["boosting"] = _entry("gbm", effort | {"splits": "random"}, **_ON_A_TREND)
    if long:
        binned = {"ntree": trees, "splits": "histogram", "max_depth": 5, "min_leaf": 10}
        entries["boosting_binned"] = _entry("gbm", binned, **_ON_A_TREND)
    entries["extra_trees"] = _entry("extra_trees", {"ntree": 50, "min_leaf": 3 if long else 1}, **_ON_A_TREND)
    return entries


def _monotone_trees(shape: Shape) -> Entries:
    """Under declared trends the trees are shallow, since each split bounds the values of all below it.

    Thresholds are chosen, because a random one that goes against a trend is lost.
    """
    params = {"ntree": 150, "learning_rate": 0.1, "splits": "best", "max_depth": 5}
    if shape.rows > _LONG:
        params = {"ntree": 300, "splits": "histogram", "max_depth": 5, "min_leaf": 10}
    return {"boosting": _entry("gbm", params, **_ON_A_TREND)}
