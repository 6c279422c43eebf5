"""The methods section on the models, their tuning and their ensemble."""

from collections.abc import Iterator

import pandas as pd
from pydantic_core import to_jsonable_python

from geoml.evaluation.metrics import METRICS
from geoml.models import KINDS
from geoml.models.preprocessing import Transform
from geoml.report.report_data import ReportData
from geoml.spec.candidates import kind_of
from geoml.spec.schema import ENSEMBLE, Range
from geoml.wording import joined

# geoml's own keys mean nothing to a paper's reader. Those of the libraries are known by their names.
_CHOICES_IN_WORDS = {
    ("kernel", "matern12"): "a Matérn 1/2 kernel",
    ("kernel", "matern32"): "a Matérn 3/2 kernel",
    ("kernel", "matern52"): "a Matérn 5/2 kernel",
    ("kernel", "rbf"): "a squared exponential kernel",
    ("rough", True): "a term for steps along single inputs",
    ("rough", False): "no term for steps along single inputs",
    ("directions", 0): "no learned combination of inputs",
    ("directions", 1): "one learned combination of inputs",
    ("warp_inputs", False): "no learned transformation of the inputs",
    ("warp_target", True): "a learned power of the target",
    ("warp_target", False): "no learned transformation of the target",
    ("noise", "constant"): "constant noise",
    ("noise", "varying"): "noise that varies with the inputs",
    ("noise", "heavy_tailed"): "heavy-tailed noise",
    ("objective", "likelihood"): "the marginal likelihood as its objective",
    ("objective", "left_out"): "each group's density given the others as its objective (from four groups on)",
    ("splits", "random"): "random thresholds",
    ("splits", "best"): "the best of all thresholds",
    ("splits", "histogram"): "thresholds from histograms",
    ("loss", "log"): "errors taken on the logarithm",
}
_VALUES_IN_WORDS = {
    "formula": "the formula {}",
    "beam": "a beam search of width {}",
    "ntree": "{} trees",
    "learning_rate": "a learning rate of {}",
    "max_depth": "a depth of at most {}",
    "min_leaf": "a least leaf size of {}",
    "iterations": "up to {} iterations",
    "directions": "{} learned combinations of inputs",
    "max_columns": "at most {} inputs",
}
# `auto` leaves a target with negative results as it is.
_TARGET_TRANSFORMS = {"sqrt": "square root", "auto": "square root", "log": "logarithm"}
_INPUT_TRANSFORMS = {"log": "positive", "auto": "skewed"}


def _optimizer(report: ReportData, label: str) -> str:
    """The entry's search, with what it was seen to spend."""
    searches = [row for row in report.records("optimizers") if row["model"] == label]
    if not searches or (
        searches[0]["optimizer"] == "auto" and not searches[0]["problem"].startswith("tuning")
    ):
        return ""
    name = searches[0]["optimizer"]
    entry = report.spec.entries.get(label) or report.ensemble
    settings = entry.optimizer or report.spec.optimizer
    unsaid = ("name", "fallback", "repeats", "evaluations")
    details = [f"{key} {value:g}" for key, value in settings if key not in unsaid and value is not None]
    evaluations = int(pd.Series([row["evaluations"] for row in searches]).max())
    details.append(f"up to {evaluations:,} evaluations")
    if settings.repeats > 1:
        details.append(f"the best of {settings.repeats} repeats")
    words = f" by {report.info.optimizers.get(name, name)} with {joined(details)}"
    if any(row["fallback"] for row in searches):
        words += ", and replaced by the reference optimum where it fell short"
    return words


def _own_params(report: ReportData, label: str) -> list[str]:
    """A curve's formula, or what sets an entry apart from the defaults or from others of its kind."""
    entry = report.spec.entries[label]
    if entry.kind == "curve":
        keys = ["formula", "loss"] if entry.params.get("loss") == "log" else ["formula"]
    else:
        alike = [each.params for each in report.spec.entries.values() if each.kind == entry.kind]
        if entry.kind in KINDS:  # a plugin's defaults are not known without it
            fields = kind_of(entry).Params.model_fields
            alike.append({key: to_jsonable_python(field.default) for key, field in fields.items()})
        keys = [key for key, value in entry.params.items() if any(each.get(key) != value for each in alike)]
    return [_in_words(key, entry.params[key]) for key in keys if entry.params.get(key) is not None]


def _in_words(key: str, value: object) -> str:
    if isinstance(value, str | int) and (key, value) in _CHOICES_IN_WORDS:
        return _CHOICES_IN_WORDS[key, value]
    if key in _VALUES_IN_WORDS:
        return _VALUES_IN_WORDS[key].format(value)
    return f"{key} = {value}"


def _transforms(report: ReportData, transform: Transform) -> Iterator[str]:
    if transform.inputs != "none":
        yield f"on the logarithms of the {_INPUT_TRANSFORMS[transform.inputs]} inputs"
    if transform.target in ("sqrt", "log") or (transform.target == "auto" and report.y.min() >= 0):
        yield f"on the {_TARGET_TRANSFORMS[transform.target]} of the target"
    if transform.detrend:
        yield "fitted to the residuals of a ridge regression and given its prediction as an input"


def _tuned_range(name: str, span: Range) -> str:
    scale = ", on a logarithmic scale" if span.log else ""
    return f"{name} ({span.low:g} to {span.high:g}{scale})"


def _entry(report: ReportData, label: str) -> str:
    entry = report.spec.entries[label]
    candidates = [row for row in report.records("candidates") if row["model"] == label]
    winners = [row for row in candidates if row["selected"]]
    words = [report.kind_title(label)]
    if own := _own_params(report, label):
        words.append(f"with {joined(own, len(own))}")
    if entry.tune:
        ranges = joined([_tuned_range(name, span) for name, span in entry.tune.items()])
        words.append(f"with {ranges} tuned on out-of-sample RMSE{_optimizer(report, label)}")
    elif search := _optimizer(report, label):
        words.append(f"with coefficients found{search}")
    if entry.tune and report.spec.ranking.tuned == "best":
        words.append("taking the search's best point")
    words += _transforms(report, entry.transform)
    if not winners:
        words.append("which could not be fitted")
    elif len(candidates) > 1:
        tried = f"{len(candidates):,} candidates"
        if failed := sum(row["status"] != "ok" for row in candidates):
            tried += f" ({failed:,} failed)"
        words.append(f"the best of {tried} being {winners[0]['setting'].replace(';', ',')}")
    return f"{label}: {', '.join(words)}."


def models_compared(report: ReportData) -> Iterator[str]:
    entries = report.spec.entries
    rated_parts = report.spec.ranking.parts or ()
    yield "The model was as follows." if len(entries) == 1 else f"{len(entries)} models were compared."
    yield from (_entry(report, label) for label in entries)
    if trends := report.spec.dataset.trends:
        declared = joined((f"{word} with {name}" for name, word in trends.items()), len(trends))
        yield f"Every model was constrained so that {report.target.name} {declared}, or stays level."
        if any(entry.kind == "gp" for entry in entries.values()):
            yield "For that, the mean of a Gaussian process was approximated by a monotone neural network."
    if len(report.table("candidates")) > 1:
        metrics = joined((METRICS[name].label for name in report.spec.rated_metrics), len(METRICS))
        yield (
            f"Candidates were ranked by the final rating method (FRM): among M, the best {metrics} on the "
            f"{joined(rated_parts)} rows are each rated M, the next M − 1 and so on; the rates add up."
        )
    out_of_sample = [part for part in rated_parts if part != "train"]
    if not report.spec.blend and len(entries) > 1 and out_of_sample and "train" in rated_parts:
        yield f"The model was selected on the rates of the {joined(out_of_sample)} rows alone."
    if averaged := [label for label, kind in report.info.kinds.items() if kind.final == "average"]:
        yield f"For {joined(averaged)}, the final model is the average of the winner's fold models."


def ensemble(report: ReportData) -> Iterator[str]:
    if report.table("weights").empty:
        return
    ensemble = report.ensemble
    fitted = f"the {ensemble.part} predictions"
    if ensemble.method == "mean":
        yield "The ensemble is the mean of the winners."
    elif ensemble.method == "stacking":
        yield f"The ensemble is a ridge regression (Hoerl and Kennard 1970) on {fitted} of the winners."
    else:
        yield f"The ensemble's weights are non-negative, add up to 1, and minimise the RMSE of {fitted}."
        if ensemble.shrink:
            yield (
                f"Against overfitting, their squares were penalised (strength {ensemble.shrink:g}), "
                "and rows that every model missed by far were given less weight."
            )
        yield f"The weights were found{_optimizer(report, ENSEMBLE) or ' exactly'}."
    if report.selected != ENSEMBLE:
        yield f"The ensemble was clearly worse than {report.selected} out of sample, and was not selected."
    elif report.scores_of(ENSEMBLE)["frm"] < report.table("leaderboard")["frm"].max():
        yield "The ensemble was selected although a member has a higher FRM."
