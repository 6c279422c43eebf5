"""The defaults that follow from other settings, and from the table."""

from collections.abc import Collection
from typing import Any

from geoml.models.base import Shape
from geoml.models.portfolio import SHRINK, SHRINK_AT_SITES, formulas_for_few_rows, portfolio
from geoml.spec.candidates import kind_of, tuning_optimizer
from geoml.spec.document import Document
from geoml.spec.entries import with_defaults
from geoml.spec.rules import out_of_sample_part
from geoml.spec.schema import EnsembleSettings, Entry, Ranking, Spec


def with_portfolio(spec: Spec, shape: Shape) -> Spec:
    """`models: auto`, written out for a training part of this size."""
    entries = {
        label: with_defaults(Entry.model_validate({"kind": label} | entry))
        for label, entry in portfolio(shape, bool(spec.dataset.site), bool(spec.dataset.trends)).items()
    }
    ensemble = spec.ensemble
    if ensemble:
        shrink = SHRINK_AT_SITES if spec.dataset.site else SHRINK
        defaults: dict[str, Any] = {"shrink": shrink, "always": False}
        if formulas_for_few_rows(shape):  # a blend would have no bounds
            defaults["method"] = "none"
        unset = {key: value for key, value in defaults.items() if key not in ensemble.model_fields_set}
        ensemble = ensemble.model_copy(update=unset)
    return spec.model_copy(update={"models": entries, "ensemble": ensemble})


def with_part_defaults(spec: Spec, parts: Collection[str]) -> Spec:
    """`spec` with the defaults that depend on which parts exist."""
    rated = spec.ranking.parts or [part for part in ("cv", "validation") if part in parts] or ["train"]
    ensemble = spec.ensemble or EnsembleSettings(method="none")
    if spec.blend:
        ensemble = ensemble.model_copy(update={"part": ensemble.part or out_of_sample_part(parts)})
    models = dict(spec.entries)
    for label, entry in spec.entries.items():
        if entry.tune:
            models[label] = entry.model_copy(update={"optimizer": tuning_optimizer(entry, spec.optimizer)})
    ranks_its_own_way = spec.ranking.parts or spec.ranking.metrics
    tuned = spec.ranking.tuned or ("frm" if ranks_its_own_way else "best")
    ranking = Ranking.model_validate({"parts": rated, "metrics": spec.rated_metrics, "tuned": tuned})
    return spec.model_copy(update={"ranking": ranking, "ensemble": ensemble, "models": models})


def with_log_defaults(spec: Spec, document: Document) -> Spec:
    """`spec` with each kind's defaults for a logarithmic scale, where the user wrote no value."""
    entries = {}
    for label, entry in spec.entries.items():
        written = document.content.get("models", {}).get(label, {}).get("params", {})
        defaults = {
            name: value
            for name, value in kind_of(entry).log_defaults.items()
            if name not in written and not all(name in grid for grid in entry.grid or [{}])
        }
        entries[label] = entry.model_copy(update={"params": entry.params | defaults})
    return spec.model_copy(update={"models": entries})
