"""A run as a client would put it: with no label that geoml made up, and no key of the spec."""

import re
from typing import NamedTuple

from geoml.data.settings import DatasetSettings
from geoml.report.equations import leading_equation
from geoml.report.report_data import ReportData
from geoml.spec.schema import ENSEMBLE, Spec
from geoml.wording import joined


class _Family(NamedTuple):
    one: str
    several: str


_FOREST = _Family("a forest of decision trees", "trees")
_BOOSTED = _Family("a series of boosted decision trees", "trees")
_NETWORK = _Family("a neural network", "neural networks")
_BAYES = _Family("a naive Bayes model", "naive Bayes models")
# By kind. Any other is called by its own title.
_FAMILIES = {
    "cart": _Family("a decision tree", "trees"),
    **dict.fromkeys(("rf", "extra_trees"), _FOREST),
    **dict.fromkeys(("gbm", "xgboost", "lightgbm", "catboost"), _BOOSTED),
    **dict.fromkeys(("mlp", "gff", "br"), _NETWORK),
    **dict.fromkeys(("bernoulli_nb", "naive_bayes"), _BAYES),
    "multilevel": _Family("a two-level tree model", "two-level models"),
    "curve": _Family("a fitted curve", "curves"),
    "equation": _Family("a fitted equation", "equations"),
    "gp": _Family("a Gaussian process", "Gaussian processes"),
    "ridge": _Family("a linear regression", "linear regressions"),
    "svr": _Family("a support vector machine", "support vector machines"),
    "knn": _Family("an average of the nearest specimens", "averages of the nearest specimens"),
}
_CODE = re.compile(r"[a-z0-9_]+")  # a label such as gp_outliers, unlike "Hoek 1995"
_SECTIONS = "|".join(name for name in Spec.model_fields if name != "dataset")
_DATASET_KEYS = "|".join(DatasetSettings.model_fields)
_KEY = re.compile(rf"\b(?:dataset\.(?:{_DATASET_KEYS})|(?:{_SECTIONS})\.(?!csv|xls|ods|txt)[a-z_]+)\b")
# What only the person at the command line can act on.
_ADVICE = re.compile(
    rf"{_KEY.pattern}|\bgeoml \w|(?<!\S)--[a-z]|\btables/|`|\b[a-z_]+: (?:true|false|[\[{{])"
)


def _family(report: ReportData, label: str) -> _Family:
    title = report.kind_title(label)
    if title != report.info.kinds[label].title:  # a relation that was given, with its source
        return _Family(title, "given relations")
    title = re.sub(r" \(.*", "", title)
    return _FAMILIES.get(report.spec.entries[label].kind or label, _Family(title, title))


def _members(report: ReportData) -> list[str]:
    """Of the ensemble, the weightiest first."""
    rows = sorted(report.records("weights"), key=lambda row: -abs(row["weight"]))
    return [row["model"] for row in rows if row["weight"]]


def families(report: ReportData, labels: list[str]) -> str:
    """As in "Gaussian processes and trees"."""
    by_plural: dict[str, list[_Family]] = {}
    for family in (_family(report, label) for label in labels):
        by_plural.setdefault(family.several, []).append(family)
    return joined(plural if len(alike) > 1 else alike[0].one for plural, alike in by_plural.items())


def model(report: ReportData, label: str) -> str:
    """What kind of model it is, and the name that the user gave it."""
    if not report.inputs:
        return "a constant"
    if label not in report.info.kinds:
        members = _members(report)
        return f"a blend of {families(report, members)}" if len(members) > 1 else model(report, members[0])
    kind = _family(report, label).one
    return kind if _CODE.fullmatch(label) else f"“{label}”, {kind}"


def notices(report: ReportData, full: list[str]) -> list[str]:
    """Each finding, without the advice on settings. Those on models that were set aside are left out."""
    in_use = {report.selected}
    if report.selected == ENSEMBLE:
        in_use.update(_members(report))
    if equation := leading_equation(report):
        in_use.add(equation.model)
    found = []
    for notice in full:
        opening, _, rest = notice.partition(": ")
        about = set(opening.split(", "))
        if not about <= {*report.spec.entries, ENSEMBLE}:
            found.append(_without_codes(report, finding(notice)))
        elif concerned := sorted(about & in_use):
            whose = joined(dict.fromkeys(model(report, label) for label in concerned))
            found.append(f"For {whose}: {finding(rest)}")
    return list(dict.fromkeys(found))


def finding(notice: str) -> str:
    """The first sentence says what was found, and so it stays even if it names a setting."""
    notice = re.sub(r" \([^()]*\)", lambda aside: "" if _ADVICE.search(aside[0]) else aside[0], notice)
    first, *rest = re.split(r"(?<=\.) (?=[A-Z`])", notice)
    first = _KEY.sub(lambda key: "the study's set-up" if key.start() else "The study's set-up", first)
    return " ".join([first, *(sentence for sentence in rest if not _ADVICE.search(sentence))])


def _without_codes(report: ReportData, text: str) -> str:
    """In what compares models: "gp_plain is clearly worse than rf"."""
    for label in filter(_CODE.fullmatch, report.labels):
        named = "the model" if label == report.selected else model(report, label)
        text = re.sub(rf"(?<=, ){label}(?= is )|(?:(?<=than )|(?<=noise of )){label}(?=\.)", named, text)
    return text
