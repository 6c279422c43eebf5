"""The `dataset` part of a spec."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from geoml.errors import listed
from geoml.settings import Ends, OneOrMore, Settings

MISSING_RULES = ("drop", "median", "model", "zero")
# The keys that a spec with several targets may give for each, as `scale: {k: log}`.
BY_TARGET = ("features", "group", "scale", "limits", "trends", "sheet")
MissingRule = Literal["drop", "median", "model", "zero"]


def _known_rules(value: Any) -> Any:
    """One message for a wrong rule, where the union would give one for each of its members."""
    for rule in value.values() if isinstance(value, dict) else [value]:
        if value is not None and rule not in MISSING_RULES:
            raise ValueError(f"{rule} is not a rule for blanks. The choices are {listed(MISSING_RULES)}")
    return value


class DatasetSettings(Settings):
    path: str = Field(description="The workbook, AGS4 file or text file, relative to the spec's folder.")
    target: str = Field(description="The column to predict, or a list of several.")
    features: OneOrMore[str] | None = Field(
        None, description="The input columns. Default: every other usable column."
    )
    group: OneOrMore[str] | None = Field(
        None,
        description="Rows that agree in these columns stay on one side of every split. `[]` says that all "
        "rows are independent. Default: found from the table.",
    )
    site: str | None = Field(
        None,
        description="The column that names the sites. Each is a group, and its own tests correct its "
        "predictions.",
    )
    scale: Literal["auto", "linear", "log"] = Field(
        "auto",
        description="`log` fits and scores the target's logarithm. `auto` does so if the target spans "
        "orders of magnitude.",
    )
    limits: Ends | None = Field(
        None,
        description="The target's least and greatest possible values, such as `[0, 100]` or `[0, null]`. "
        "Default: found from the table.",
    )
    trends: dict[str, Literal["rises", "falls"]] = Field(
        {},
        description="Trends that the models must obey as an input rises, such as `{age: rises, water: "
        "falls}`.",
    )
    sheet: OneOrMore[str] | None = Field(
        None,
        description="The sheets or AGS4 groups to read. Default: the one with the target.",
    )
    join: OneOrMore[str] = Field(
        (), description="The columns that match the rows of one sheet to those of another."
    )
    series: dict[str, dict[str, str]] = Field(
        {},
        max_length=1,
        description="Columns of results to turn into rows, such as `{age: {7: UCS_7d, 28: UCS_28d}}`.",
    )
    encoding: str | None = Field(
        None, description="A text file's encoding, such as `cp1250`. Default: detected."
    )
    decimal: Literal["point", "comma"] | None = Field(
        None, description="The decimal mark, for numbers such as 1,234 that could be read both ways."
    )
    header_row: int | None = Field(
        None,
        ge=1,
        description="The number of the row with the columns' names. Default: the row that names the target.",
    )
    keep_summaries: bool = Field(False, description="Keep rows that look like averages or totals of others.")
    keep_extremes: bool = Field(False, description="Keep rows with an input that looks mistyped.")
    categorical: OneOrMore[str] = Field((), description="Columns whose numbers stand for categories.")
    units: dict[str, str] = Field(
        {}, description="Units that the table does not state, such as `{UCS: MPa}`."
    )
    labels: dict[str, str] = Field(
        {}, description="Names to show in figures and tables, such as `{ucs: q_u, sv: \\sigma_v0}`."
    )
    missing: Annotated[MissingRule | dict[str, MissingRule] | None, BeforeValidator(_known_rules)] = Field(
        None,
        description="What to do with a blank input, for the whole table or by column. `model` estimates it "
        "from the row's other inputs.",
    )
    replace: dict[str, str | dict[str, str | None] | None] = Field(
        {},
        description="Values to read in place of cells, such as `{NP: 0}`, or by column `{PI: {NP: 0}}`. "
        '`""` is a blank.',
    )
    where: str | None = Field(
        None, description="Use only the rows that meet this condition, such as `age == 28`."
    )
    exclude: dict[str, str] = Field(
        {},
        description="Specimens to leave out, each with its reason, such as `{S4: cracked, row 14: wrong "
        "mould}`.",
    )
    derive: dict[str, str] = Field({}, description="New columns to compute, such as `{wc: water / cement}`.")
    by: str | None = Field(None, description="Report the errors for each value of this column too.")
    source: str | None = Field(None, description="A credit line for the data, shown in the report.")
    synthetic: bool = Field(False, description="Mark every output as coming from synthetic data.")
