"""The methods section on the table, and on how its rows were divided."""

from collections.abc import Iterator

from geoml.report.report_data import ReportData
from geoml.wording import counted, joined

_MOST_INPUTS_NAMED = 20


def table_and_split(report: ReportData) -> Iterator[str]:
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
