"""`geoml check` and `geoml schema`."""

from geoml.cli.arguments import Overrides, SpecFile


def check(spec: SpecFile, overrides: Overrides = None) -> None:
    """Validate a spec and its table, and say what would be fitted."""
    from geoml.cli.plan_view import show_plan
    from geoml.cli.table_view import show_table
    from geoml.cli.terminal import console, show_heading, show_notices
    from geoml.study.results.notices import data_notices
    from geoml.study.targets import each_study, prepare_any

    studies = each_study(prepare_any(spec, overrides or ()))
    for study in studies:
        if len(studies) > 1:
            show_heading(study.table.schema.target.label)
        show_table(console, study.table)
        show_plan(study)
        show_notices(data_notices(study))
    console.print(f"{spec} is ready to run.", soft_wrap=True)


def schema() -> None:
    """Print the spec's JSON Schema, for editors."""
    from geoml.spec.json_schema import schema_text

    print(schema_text(), end="")
