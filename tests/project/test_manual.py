import json
import re
import runpy
from pathlib import Path

import pytest
import typer
import yaml

from geoml.cli.app import app
from geoml.evaluation.metrics import METRICS
from geoml.spec.load import read_document, validate
from geoml.spec.targets import by_target

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
RUN_WHOLE = ("plugins.md", "tutorial-mixes.md")  # their examples are run by tests of their own


def text_of(path):
    return path.read_text(encoding="utf-8")


def test_generated_pages_are_current():
    for path, text in runpy.run_path(str(DOCS / "generate.py"))["pages"]().items():
        # By value: one pydantic writes a bound as 0, another as 0.0.
        read = json.loads if path.suffix == ".json" else str
        assert read(text_of(path)) == read(text), "run `make docs`"
        assert "| None |" not in text, "every key needs a description"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`(?!\])", "", text_of(page), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), flags=re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in text_of(PAGES[0]) for page in PAGES[1:])


def test_the_commands_page_has_exactly_the_options_of_each_command():
    documented = {
        name: set(re.findall(r"--[a-z-]+", usage))
        for name, usage in re.findall(
            r"^    geoml (\w+)((?:.|\n     )*)", text_of(DOCS / "commands.md"), re.M
        )
    }
    actual = {
        name: {option for param in command.params for option in param.opts if option.startswith("--")}
        for name, command in typer.main.get_command(app).commands.items()
    }
    without_plugin = {name for name, options in actual.items() if "--plugin" not in options}
    assert without_plugin == {"init", "compare", "schema"}  # as the page says, once for all
    assert documented == {name: options - {"--plugin"} for name, options in actual.items()}


def test_the_architecture_page_names_files_that_exist():
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", text_of(DOCS / "architecture.md"))
    assert paths
    assert not [path for path in paths if not ((ROOT / "geoml" / path).exists() or (ROOT / path).exists())]


def test_every_metric_is_defined():
    assert all(f"`{name}`" in text_of(DOCS / "methods.md") for name in METRICS)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name not in RUN_WHOLE], ids=lambda page: page.name
)
def test_the_examples_of_settings_are_valid(page, tmp_path):
    """Most show only some keys, so each is given the two that a spec requires."""
    for example in re.findall(r"```yaml\n(.*?)```", text_of(page), re.S):
        spec = yaml.safe_load(example)
        spec["dataset"] = {"path": "lab.xlsx", "target": "UCS"} | spec.get("dataset", {})
        (tmp_path / "example.yaml").write_text(yaml.safe_dump(spec), encoding="utf-8")
        for target in by_target(read_document(tmp_path / "example.yaml")):
            validate(target.document)
