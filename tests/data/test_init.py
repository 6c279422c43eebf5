import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from data.tables import FILES, SOIL, inputs, load, save, values
from rich.console import Console
from typer.testing import CliRunner

from geoml.cli.app import app
from geoml.cli.init import init_from_example, init_from_table
from geoml.cli.table_view import show_table
from geoml.errors import UserError
from geoml.study.targets import each_study, prepare_any


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def init(table, output=None):
    return init_from_table(table, "UCS", output)


def read(spec):
    return yaml.safe_load(spec.read_text(encoding="utf-8"))


def table_of(spec):
    dataset = read(spec)["dataset"]
    return load(spec.parent / dataset.pop("path"), **dataset)


def test_the_spec_reads_the_table_and_says_what_it_found(capsys):
    spec = init(FILES / "average-row.xlsx")
    assert spec == Path("average-row.yaml")
    assert np.array_equal(table_of(spec).X, load(FILES / "clean.csv").X)
    text = spec.read_text(encoding="utf-8")
    assert all(
        part in text for part in ("# 7 to 56", "Clay, Lœss, Silt", "known before the test", "Sample - names")
    )
    assert capsys.readouterr().err.endswith("Next: geoml run average-row.yaml\n")


def test_the_path_is_relative_to_the_spec(tmp_path):
    spec = init(save(tmp_path, SOIL), Path("specs/a.yaml"))
    assert read(spec)["dataset"]["path"] == "../lab.csv"


@pytest.mark.parametrize("rows", [3, 10, 11, 40])
def test_the_spec_passes_the_check_whatever_the_size_of_the_table(rows, tmp_path):
    lines = (FILES / "clean.csv").read_bytes().splitlines(keepends=True)
    spec = init(save(tmp_path, b"".join(lines[: rows + 1])))
    assert CliRunner().invoke(app, ["check", str(spec)]).exit_code == 0


def test_nothing_is_overwritten(tmp_path):
    save(tmp_path, "mine", "lab.yaml")
    with pytest.raises(UserError, match="never overwrites"):
        init(save(tmp_path, SOIL))
    assert Path("lab.yaml").read_text(encoding="utf-8") == "mine"


def test_any_name_survives_yaml(tmp_path):
    names = ["NO", "010", "a: b #c", 'q "x" [kPa]', "σ′v, 😀", "=A1", "bell\x07"]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 8)), columns=[*names, "UCS"])
    spec = init(save(tmp_path, frame.to_csv(index=False)))
    assert inputs(table_of(spec)) == names
    assert "split" not in read(spec)


def test_ages_of_one_mix_are_grouped(tmp_path):
    rows = "".join(f"{mix * 1.5},{mix % 3},{age},{mix + age}\n" for mix in range(12) for age in (7, 28))
    spec = init(save(tmp_path, f"cement,lime,age,UCS\n{rows}"))
    assert read(spec)["dataset"]["group"] == ["cement", "lime"]
    assert inputs(table_of(spec)) == ["cement", "lime", "age"]


def test_choices_are_commented_out_and_work_once_made(tmp_path):
    spec = init(save(tmp_path, SOIL.replace("32,8", "NP,").replace(",515", ",#DIV/0!")))
    assert not {"missing", "replace"} & set(read(spec)["dataset"])
    with pytest.raises(UserError, match="NP"):
        table_of(spec)
    spec.write_text(
        re.sub(r"# (missing|replace):", r"\1:", spec.read_text(encoding="utf-8").replace(": drop", ": zero")),
        "utf-8",
    )
    assert values(table_of(spec), "water") == [30, 0, 35, 24, 27]


def test_a_table_that_no_choice_mends_gets_no_spec():
    with pytest.raises(UserError, match="every row"):
        init(FILES / "constant-target.csv")
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "name", [path.stem for path in (Path(__file__).parents[2] / "configs").glob("*.yaml")]
)
def test_an_example_comes_with_its_table(name):
    if name == "concrete_paper":
        for booster in ("xgboost", "lightgbm", "catboost"):
            pytest.importorskip(booster)
    studies = each_study(prepare_any(init_from_example(name, None)))
    assert all(len(study.table.y) > 50 for study in studies)
    assert prepare_any(init_from_example(name, Path("again.yaml")))


def test_an_example_never_replaces_another_table(tmp_path):
    save(tmp_path, "mine", "grout_synthetic.csv")
    with pytest.raises(UserError, match="differs from the example's"):
        init_from_example("grout_wae_js", None)
    assert [path.read_text(encoding="utf-8") for path in Path().iterdir()] == ["mine"]
    with pytest.raises(UserError, match="Did you mean grout_wae_js"):
        init_from_example("grout_wae", None)


def test_the_view_prints_names_as_typed_within_80_columns(tmp_path):
    text = SOIL.replace("water", "[bold]su [kPa]").replace("cement", "long " * 30) + "S7,Clay,1,2,3,\n"
    show_table(Console(file=(out := io.StringIO()), width=80), load(save(tmp_path, text)))
    assert all(part in out.getvalue() for part in ("6 rows", "[bold]su [kPa]", "24 to 35", "row 8", "S7"))
    assert max(map(len, out.getvalue().splitlines())) <= 80
