"""A methods section that says what this run did, and nothing that it did not."""

from collections.abc import Iterator
from importlib.resources import files

import pandas as pd
from pydantic_core import to_jsonable_python

from geoml.evaluation.formula_bounds import FormulaCalibration
from geoml.evaluation.intervals import tails
from geoml.evaluation.metrics import METRICS
from geoml.models import KINDS
from geoml.report.report_data import ReportData
from geoml.runs.model import LEVEL
from geoml.spec.candidates import kind_of
from geoml.spec.schema import ENSEMBLE, Range
from geoml.wording import counted, exact_percent, joined, percent

_MOST_INPUTS_NAMED = 20


def paragraphs(report: ReportData) -> list[str]:
    topics = (_data, _models, _ensemble, _uncertainty, _sites_and_blanks, _inputs, _analyses, _software)
    texts = [" ".join(topic(report)) for topic in topics]
    return [text for text in texts if text]


def _data(report: ReportData) -> Iterator[str]:
    rows = counted(len(report.y), "synthetic row" if report.synthetic else "row")
    inputs = joined((column.label for column in report.inputs), _MOST_INPUTS_NAMED)
    how = f"from {inputs}" if inputs else "as a constant"
    yield f"{report.target.label} was modelled {how}, on {rows} of {report.info.data.file}."
    if dropped := int((report.table("excluded")["what"] == "row").sum()):
        yield f"Rows left out: {dropped:,}."
    derived = [f"{each.name} = {each.formula}" for each in (*report.inputs, report.target) if each.formula]
    if derived:
        yield f"Derived columns: {'; '.join(derived)}."
    yield from _scale(report)
    yield from _split(report)
    yield from _kept_together(report)


def _scale(report: ReportData) -> Iterator[str]:
    scale = report.scale
    if scale.log:
        yield (
            f"Models were fitted, ranked and given intervals on {scale.name_of(report.target.name)}, and "
            "predict its median. Scores are of that logarithm, except shares of the measured value."
        )
    ends = {"least": scale.low, "most": scale.high}
    if limits := [f"at {word} {end:g}" for word, end in ends.items() if end is not None]:
        yield f"Predictions and their bounds were kept to {joined(limits)}."


def _kept_together(report: ReportData) -> Iterator[str]:
    dataset = report.spec.dataset
    split = report.spec.split
    divided = "cv" in report.parts or (len(report.parts) > 1 and not split.column)
    where = "in one fold" if split.column else "on one side of every split"
    if dataset.group and divided:
        yield f"Rows that agree in {joined(dataset.group)} were kept {where}."
    elif divided and report.has_shared_blocks:
        yield f"Rows with identical inputs were kept {where}."


def _split(report: ReportData) -> Iterator[str]:
    split = report.spec.split
    sizes = report.info.parts
    held = [f"{sizes[part]:,} for {part}" for part in ("validation", "test") if part in sizes]
    if split.outer:
        yield _outer_folds(report)
        if others := report.headline.other_choices:
            yield (
                f"Some outer folds selected {joined(others)}, and the test figures of {report.selected} are "
                "those of each fold's own choice."
            )
    elif held:
        how = f"by the column {split.column}" if split.column else "at random"
        shares = joined([f"{sizes['train']:,} for training", *held]).replace("for test", "for testing")
        yield f"The rows were divided {how}: {shares}."
    else:
        yield "All rows were used for training."
    if "cv" in sizes:
        yield f"The cv figures come from {_folds(report, 'cv')}-fold cross-validation of the training rows."


def _outer_folds(report: ReportData) -> str:
    split = report.spec.split
    folds = f"{_folds(report, 'test')} outer folds"
    pooled = "the outer predictions"
    if split.outer == "groups":
        folds += ", one for each group"
    if split.repeats > 1:
        folds += f", over {split.repeats} shuffles"
        averaged = report.headline.rmse == report.headline.rmse_mean  # format 1 gave the first shuffle's
        if averaged:
            pooled += " and are averaged over the shuffles"
        else:
            pooled += " of the first shuffle"
    return (
        f"The whole study was repeated in each of {folds}; the test figures pool {pooled}, and the "
        f"delivered model comes from a last study that trained on {report.info.parts['train']:,} rows."
    )


def _folds(report: ReportData, part: str) -> int:
    predictions = report.table("predictions")
    return predictions["fold"][predictions["part"] == part].nunique()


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
    return [f"{key}={entry.params[key]}" for key in keys if entry.params.get(key) is not None]


def _tuned_range(name: str, span: Range) -> str:
    scale = ", on a logarithmic scale" if span.log else ""
    return f"{name} ({span.low:g} to {span.high:g}{scale})"


def _entry(report: ReportData, label: str) -> str:
    entry = report.spec.entries[label]
    candidates = [row for row in report.records("candidates") if row["model"] == label]
    winners = [row for row in candidates if row["selected"]]
    words = [report.kind_title(label), *_own_params(report, label)]
    if entry.tune:
        ranges = joined([_tuned_range(name, span) for name, span in entry.tune.items()])
        words.append(f"with {ranges} tuned on out-of-sample RMSE{_optimizer(report, label)}")
    elif search := _optimizer(report, label):
        words.append(f"with coefficients found{search}")
    if entry.tune and report.spec.ranking.tuned == "best":
        words.append("taking the search's best point")
    transform = entry.transform
    transforms = {"inputs": transform.inputs, "target": transform.target}
    words += [f"{key} transform {name}" for key, name in transforms.items() if name != "none"]
    if transform.detrend:
        words.append("fitted to the residuals of a ridge regression and given its prediction as an input")
    if not winners:
        words.append("which could not be fitted")
    elif len(candidates) > 1:
        tried = f"{len(candidates):,} candidates"
        if failed := sum(row["status"] != "ok" for row in candidates):
            tried += f" ({failed:,} failed)"
        words.append(f"the best of {tried} being {winners[0]['setting'].replace(';', ',')}")
    return f"{label}: {', '.join(words)}."


def _models(report: ReportData) -> Iterator[str]:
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


def _ensemble(report: ReportData) -> Iterator[str]:
    if report.table("weights").empty:
        return
    ensemble = report.ensemble
    fitted = f"the {ensemble.part} predictions"
    if ensemble.method == "mean":
        yield "The ensemble is the mean of the winners."
    elif ensemble.method == "stacking":
        yield f"The ensemble is a ridge regression (Hoerl and Kennard 1970) on {fitted} of the winners."
    else:
        aim = f"minimise the RMSE of {fitted}"
        if ensemble.shrink:
            aim += f", with shrinkage {ensemble.shrink:g} against overfitting and gross misses scaled down"
        yield f"The ensemble's weights are non-negative, add up to 1, and {aim}."
        yield f"They were found{_optimizer(report, ENSEMBLE) or ' exactly'}."
    if report.selected != ENSEMBLE:
        yield f"The ensemble was clearly worse than {report.selected} out of sample, and was not selected."
    elif report.scores_of(ENSEMBLE)["frm"] < report.table("leaderboard")["frm"].max():
        yield "The ensemble was selected although a member has a higher FRM."


def _prediction_intervals(report: ReportData) -> Iterator[str]:
    calibration = report.models.calibrations[report.selected]
    if isinstance(calibration, FormulaCalibration) and calibration.is_parametric:
        yield from calibration.assumptions(tails(LEVEL)[0])
    elif report.headline.coverage is not None:
        method = "conformal, from out-of-sample errors"
        if "cv" in report.parts:
            method = "cross-conformal (Vovk 2015)"
        yield f"The {percent(LEVEL)} prediction intervals are {method}."
        yield from calibration.assumptions(tails(LEVEL)[0])


def _uncertainty(report: ReportData) -> Iterator[str]:
    known = report.table("leaderboard").dropna(axis="columns", how="all")
    if parts := [part for part in report.parts if f"{part}_rmse_low" in known]:
        yield (
            f"The {joined(parts)} scores have 95 % intervals from resampling {report.resampled_unit} "
            "(Efron and Tibshirani 1993)."
        )
    if len(report.table("model_tests")):
        yield (
            "Each two models were compared on their folds by the corrected resampled t test (Nadeau and "
            "Bengio 2003), with a correction for multiple pairs (Holm 1979)."
        )
    yield from _prediction_intervals(report)
    yield "Errors are also shown as REC curves (Bi and Bennett 2003) and in a Taylor diagram (Taylor 2001)."
    if len(report.table("optimizer_tests")):
        yield (
            "Optimizers were compared by the Friedman test (Friedman 1937) and by Wilcoxon tests (Wilcoxon "
            "1945) with a correction for multiple pairs (Holm 1979)."
        )


def _sites_and_blanks(report: ReportData) -> Iterator[str]:
    if "model" in report.models.schema.missing.values():
        yield (
            "Blank inputs were filled with their expected values, given the row's other inputs, under a "
            "joint normal law of the transformed columns. Intervals were widened for what a row lacks."
        )
    if report.spec.dataset.site or report.info.updates:
        yield (
            "A site's own tests correct the predictions there through a Gaussian process on the model's "
            "errors (Rasmussen and Williams 2006)."
        )
    for update in report.info.updates:
        tests = counted(update.tests, "test")
        yield f"Added after the study, with no model fitted again: {tests} of {update.file}."


def _inputs(report: ReportData) -> Iterator[str]:
    if not report.inputs:
        return
    if report.importance_part:
        yield "Inputs were judged by cosine amplitude and by permutation importance (Breiman 2001)."
    if explanation := report.finished_explanation:
        found = explanation.shapley
        how = "exactly" if found.exact else "from random orders of the inputs"
        background = f"the {len(report.train):,} training rows"
        if found.background < len(report.train):
            background = f"{found.background:,} of {background}, and centred on all of them"
        yield (
            f"Shapley values (Lundberg and Lee 2017) of {report.explained} were computed {how} for "
            f"{len(found.rows):,} rows, against a background of {background}."
        )
        if explanation.tied:
            yield f"In them and in the responses, tied inputs moved together: {explanation.tied_text}."


def _analyses(report: ReportData) -> Iterator[str]:
    asked = report.spec.analyses
    if asked.ablation:
        yield (
            f"In an ablation, {report.selected} was fitted again on the same folds without an input or a set "
            "of inputs, and the change was tested on those folds (Nadeau and Bengio 2003; Holm 1979)."
        )
    if curve := asked.learning_curve:
        shares = joined(map(exact_percent, sorted(curve.shares)), len(curve.shares))
        yield (
            f"For a learning curve, {report.selected} was fitted on {shares} of "
            f"each fold's {report.resampled_unit}, in {counted(curve.draws, 'random draw')}."
        )
        extrapolated = report.table("learning_curve")["extrapolated"]
        smaller_sizes = (~extrapolated).sum() - 1
        if smaller_sizes < len(curve.shares):
            yield "Shares that left too few rows, or repeated a size, were passed over."
        if extrapolated.any():
            yield (
                "Its mean squared error was extrapolated as a constant plus a power of the rows "
                "(Cortes et al. 1994)."
            )
    if asked.ablation or asked.learning_curve:
        yield "These fits kept the parameters, and any weights, that the study had chosen."


def _software(report: ReportData) -> Iterator[str]:
    versions = dict(report.info.versions)
    own = versions.pop("geoml")
    others = joined(f"{name} {version}" for name, version in versions.items())
    yield f"The study ran in geoml {own} with seed {report.spec.seed}, on {others}."
    yield f"Its spec.yaml holds every setting, and the SHA-256 of its data.csv is {report.info.data.sha256}."


def references(texts: list[str]) -> list[str]:
    """The works that these paragraphs cite."""
    known = (files("geoml.report") / "assets" / "references.txt").read_text(encoding="utf-8")
    entries = (line.split(" | ") for line in known.splitlines())
    return [reference for citation, reference in entries if any(citation in text for text in texts)]
