"""A methods section that says what this run did, and nothing that it did not."""

from collections.abc import Iterator
from importlib.resources import files

from geoml.evaluation.metrics import METRICS
from geoml.report.report_data import ReportData
from geoml.runs.model import LEVEL
from geoml.wording import counted, joined, percent


def paragraphs(f: ReportData) -> list[str]:
    topics = (_data, _models, _ensemble, _uncertainty, _software)
    return [text for topic in topics if (text := " ".join(topic(f)))]


def _data(f: ReportData) -> Iterator[str]:
    dataset, rows = f.spec.dataset, counted(len(f.y), "synthetic row" if f.synthetic else "row")
    inputs = joined((column.label for column in f.inputs), 20)
    yield f"{f.target.label} was modelled from {inputs}, on {rows} of {f.info.data.file}."
    if dropped := int((f.table("excluded")["what"] == "row").sum()):
        yield f"Rows left out: {dropped:,}."
    if derived := [f"{each.name} = {each.formula}" for each in (*f.inputs, f.target) if each.formula]:
        yield f"Derived columns: {'; '.join(derived)}."
    yield from _split(f)
    split = f.spec.split
    divided = "cv" in f.parts or (len(f.parts) > 1 and not split.column)
    where = "in one fold" if split.column else "on one side of every split"
    if dataset.group and divided:
        yield f"Rows that agree in {joined(dataset.group)} were kept {where}."
    elif divided and f.table("rows")["block"].duplicated().any():
        yield f"Rows with identical inputs were kept {where}."


def _split(f: ReportData) -> Iterator[str]:
    split, sizes = f.spec.split, f.info.parts
    held = [f"{sizes[part]:,} for {part}" for part in ("validation", "test") if part in sizes]
    if split.outer:
        folds = _folds(f, "test")
        yield (
            f"The whole study was repeated in each of {folds} outer folds"
            + ", one for each group" * (split.outer == "groups")
            + f", over {split.repeats} shuffles" * (split.repeats > 1)
            + "; the test figures pool the outer predictions"
            + " of the first shuffle" * (split.repeats > 1)
            + f", and the delivered model comes from a last study that trained on {sizes['train']:,} rows."
        )
    elif held:
        how = f"by the column {split.column}" if split.column else "at random"
        shares = joined([f"{sizes['train']:,} for training", *held]).replace("for test", "for testing")
        yield f"The rows were divided {how}: {shares}."
    else:
        yield "All rows were used for training."
    if "cv" in sizes:
        yield f"The cv figures come from {_folds(f, 'cv')}-fold cross-validation of the training rows."


def _folds(f: ReportData, part: str) -> int:
    predictions = f.table("predictions")
    return predictions["fold"][predictions["part"] == part].nunique()


def _optimizer(f: ReportData, label: str) -> str:
    """The entry's search, with what it was seen to spend."""
    own = f.table("optimizers").query("model == @label") if len(f.table("optimizers")) else None
    if own is None or own.empty or (name := own["optimizer"].iloc[0]) == "auto":
        return ""
    entry = f.spec.entries.get(label) or f.ensemble
    settings = entry.optimizer or f.spec.optimizer
    unsaid = ("name", "fallback", "repeats", "evaluations")
    details = [f"{key} {value:g}" for key, value in settings if key not in unsaid and value is not None]
    details.append(f"up to {int(own['evaluations'].max()):,} evaluations")
    details += [f"the best of {settings.repeats} repeats"] * (settings.repeats > 1)
    fallback = ", and replaced by the reference optimum where it fell short" * bool(own["fallback"].any())
    return f" by {f.info.optimizers.get(name, name)} with {joined(details)}{fallback}"


def _own_params(f: ReportData, label: str) -> list[str]:
    """A curve's formula, or what sets an entry apart from others of its kind."""
    entry = f.spec.entries[label]
    alike = [each.params for each in f.spec.entries.values() if each.kind == entry.kind]
    keys = [key for key, value in entry.params.items() if any(each.get(key) != value for each in alike)]
    if entry.kind == "curve":
        keys = ["formula", *["loss"] * (entry.params.get("loss") == "log")]
    return [f"{key}={value}" for key in keys if (value := entry.params.get(key)) is not None]


def _entry(f: ReportData, label: str) -> str:
    entry, own = f.spec.entries[label], f.table("candidates").query("model == @label")
    winner = own[own["selected"]]
    words = [f.described(label), *_own_params(f, label)]
    if entry.tune:
        words.append(f"tuned on out-of-sample RMSE{_optimizer(f, label)}")
    elif search := _optimizer(f, label):
        words.append(f"with coefficients found{search}")
    transform = entry.transform
    transforms = {"inputs": transform.inputs, "target": transform.target}
    words += [f"{key} transform {name}" for key, name in transforms.items() if name != "none"]
    if winner.empty:
        words.append("which could not be fitted")
    elif len(own) > 1:
        failed = int((own["status"] != "ok").sum())
        field = f"{len(own):,} candidates" + f" ({failed:,} failed)" * bool(failed)
        words.append(f"the best of {field} being {winner['setting'].iloc[0].replace(';', ',')}")
    return f"{label}: {', '.join(words)}."


def _models(f: ReportData) -> Iterator[str]:
    entries = f.spec.entries
    rated_parts = f.spec.ranking.parts or ()
    yield "The model was as follows." if len(entries) == 1 else f"{len(entries)} models were compared."
    yield from (_entry(f, label) for label in entries)
    if len(f.table("candidates")) > 1:
        metrics = joined((METRICS[name].label for name in f.spec.rated_metrics), len(METRICS))
        yield (
            f"Candidates were ranked by the final rating method (FRM): among M, the best {metrics} on the "
            f"{joined(rated_parts)} rows are each rated M, the next M − 1 and so on; the rates add up."
        )
    clean = [part for part in rated_parts if part != "train"]
    if f.selected in entries and len(entries) > 1 and clean and "train" in rated_parts:
        yield f"The model was selected on the rates of the {joined(clean)} rows alone."
    if averaged := [label for label, kind in f.info.kinds.items() if kind.final == "average"]:
        yield f"For {joined(averaged)}, the final model is the average of the winner's fold models."


def _ensemble(f: ReportData) -> Iterator[str]:
    if f.table("weights").empty:
        return
    ensemble = f.ensemble
    fitted = f"the {ensemble.part} predictions"
    if ensemble.method == "mean":
        yield "The ensemble is the mean of the winners."
    elif ensemble.method == "stacking":
        yield f"The ensemble is a ridge regression (Hoerl and Kennard 1970) on {fitted} of the winners."
    else:
        yield (
            f"The ensemble's weights are non-negative, add up to 1, and minimise the RMSE of {fitted}"
            + f", with shrinkage {ensemble.shrink:g} against overfitting and gross misses scaled down"
            * bool(ensemble.shrink)
            + f". They were found{_optimizer(f, f.selected) or ' exactly'}."
        )


def _uncertainty(f: ReportData) -> Iterator[str]:
    known = f.table("leaderboard").dropna(axis="columns", how="all")
    if parts := [part for part in f.parts if f"{part}_rmse_low" in known]:
        yield (
            f"The {joined(parts)} scores have 95 % bootstrap intervals (Efron and Tibshirani 1993), "
            f"resampling {f.unit_of_chance}."
        )
    if f.headline.coverage is not None:
        method = "cross-conformal (Vovk 2015)" if "cv" in f.parts else "conformal, from out-of-sample errors"
        yield f"The {percent(LEVEL)} prediction intervals are {method}."
    yield "Errors are also shown as REC curves (Bi and Bennett 2003) and in a Taylor diagram (Taylor 2001)."
    if len(f.table("optimizer_tests")):
        yield (
            "Optimizers were compared by the Friedman test (Friedman 1937) and by Wilcoxon tests (Wilcoxon "
            "1945) with a correction for multiple pairs (Holm 1979)."
        )
    yield "Inputs were judged by cosine amplitude and by permutation importance (Breiman 2001)."
    # Only if it was found: a failure has its own notice.
    if found := vars(f).get("explanation"):
        how = "exactly" if found.exact else "from random orders of the inputs"
        sample = f"{found.background:,} of " * (found.background < len(f.train))
        yield (
            f"Shapley values (Lundberg and Lee 2017) were computed {how} for {len(found.rows)} rows, "
            f"against a background of {sample}the {len(f.train):,} training rows."
        )


def _software(f: ReportData) -> Iterator[str]:
    versions = dict(f.info.versions)
    own = versions.pop("geoml")
    others = joined(f"{name} {version}" for name, version in versions.items())
    yield f"The study ran in geoml {own} with seed {f.spec.seed}, on {others}."
    yield f"Its spec.yaml holds every setting, and the SHA-256 of its data.csv is {f.info.data.sha256}."


def references(texts: list[str]) -> list[str]:
    """The works that these paragraphs cite."""
    known = (files("geoml.report") / "assets" / "references.txt").read_text(encoding="utf-8")
    entries = (line.split(" | ") for line in known.splitlines())
    return [reference for citation, reference in entries if any(citation in text for text in texts)]
