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
    path: str = Field(description="The table: xlsx, xlsm, xls, ods, AGS4 or text. Relative to the spec.")
    target: str = Field(description="The column to predict, or a list of several.")
    features: OneOrMore[str] | None = Field(
        None, description="The inputs. Default: every other usable column."
    )
    group: OneOrMore[str] | None = Field(
        None,
        description="Rows that agree in these columns stay on one side of every split. "
        "Default: found from the table. `[]` says that rows are independent.",
    )
    site: str | None = Field(
        None, description="The column of sites: groups whose own tests correct the model. Implies `group`."
    )
    scale: Literal["auto", "linear", "log"] = Field(
        "auto",
        description="`log` fits and scores ln(target); `auto` takes it if the target spans decades.",
    )
    limits: Ends | None = Field(
        None,
        description="[low, high] that the target can be; null is an open end. Default: from the table.",
    )
    trends: dict[str, Literal["rises", "falls"]] = Field(
        {},
        description="What the target does as an input rises: `{age: rises, water: falls}`. Models obey it.",
    )
    sheet: OneOrMore[str] | None = Field(
        None,
        description="The workbook's sheets or the AGS4 groups. Those with the target are stacked, and the "
        "others joined to them. Default: the one with the target.",
    )
    join: OneOrMore[str] = Field((), description="The columns by which sheets are joined. AGS4 needs none.")
    series: dict[str, dict[str, str]] = Field(
        {},
        max_length=1,
        description="Wide columns that become rows of the target: `{age: {7: UCS_7d, 28: UCS_28d}}`.",
    )
    encoding: str | None = Field(
        None, description="A text file's encoding, e.g. `cp1250`. Default: detected."
    )
    decimal: Literal["point", "comma"] | None = Field(
        None, description="The decimal mark, where the table's numbers could be read both ways."
    )
    header_row: int | None = Field(
        None, ge=1, description="The row that holds the columns' names. Default: the one with the target."
    )
    keep_summaries: bool = Field(False, description="Use rows that look like averages or totals of others.")
    keep_extremes: bool = Field(False, description="Use rows with an input that looks mistyped.")
    categorical: OneOrMore[str] = Field((), description="Columns to read as categories, even if numbers.")
    units: dict[str, str] = Field({}, description="Units by column, where the table states none.")
    labels: dict[str, str] = Field(
        {}, description="What outputs show in place of a column's name: `{ucs: q_u, sv: \\sigma_v0}`."
    )
    missing: Annotated[MissingRule | dict[str, MissingRule] | None, BeforeValidator(_known_rules)] = Field(
        None,
        description="Blanks in inputs: `drop`, `median`, `zero`, or `model` to predict from whichever "
        "inputs a row has. For the table or by column.",
    )
    replace: dict[str, str | dict[str, str | None] | None] = Field(
        {}, description='What cells mean: `{NP: 0}`, or by column `{PI: {NP: 0}}`. `""` is a blank.'
    )
    where: str | None = Field(None, description="Use only the rows for which this holds, e.g. `age == 28`.")
    exclude: dict[str, str] = Field(
        {}, description="Specimens to leave out, by name or as `row 14`, each with its reason."
    )
    derive: dict[str, str] = Field({}, description="New columns from formulas, e.g. `wc: water / cement`.")
    by: str | None = Field(None, description="A column by whose values the errors are also reported.")
    source: str | None = Field(None, description="A credit line for the data, shown in the report.")
    synthetic: bool = Field(False, description="The table was not measured; every output says so.")
