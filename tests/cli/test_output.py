"""No command destroys anything of the user's."""

import codecs
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from studies import lab_table, run_study

from geoml.cli.app import app
from geoml.errors import UserError
from geoml.report.contents import SECTIONS

COMMANDS = {
    "predict": ["new.csv"],
    "evaluate": ["new.csv"],
    "solve": ["--at-least", "300"],
    "chart": ["--x", "cement"],
    "compare": [],
}
OUT = Path("out.csv")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Two runs of one study, as `make` gives when the spec changes."""
    folder = tmp_path_factory.mktemp("study")
    return [run_study(folder, lab_table(seed=seed), models="ridge").path for seed in (0, 1)]


@pytest.fixture(autouse=True)
def in_a_folder_with_new_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lab_table(8, seed=2).to_csv("new.csv", index=False)


def geoml(*words):
    app([str(word) for word in words], standalone_mode=False)


def write(name, run, *options, output=OUT):
    geoml(name, run, *COMMANDS[name], "--output", output, *options)


@pytest.mark.parametrize("name", COMMANDS)
def test_only_what_the_same_command_wrote_is_replaced(name, runs):
    OUT.write_bytes(b"cement,predicted,lower,upper\n1,2,1,3\n")
    with pytest.raises(UserError, match="--force"):
        write(name, runs[0])
    assert OUT.read_bytes() == b"cement,predicted,lower,upper\n1,2,1,3\n"
    assert {file.name for file in Path().iterdir()} == {"new.csv", "out.csv"}

    write(name, runs[0], "--force")
    first = OUT.read_bytes()
    OUT.write_bytes(first.replace(b"\n", b"\r\n"))
    write(name, runs[1])
    assert OUT.read_bytes().replace(b"\r\n", b"\n") != first

    added_to = OUT.read_bytes() + b"checked by AB\n"
    OUT.write_bytes(added_to)
    with pytest.raises(UserError, match="has changed since"):
        write(name, runs[0])
    assert OUT.read_bytes() == added_to


def test_another_commands_output_and_a_copy_put_aside_are_kept(runs):
    write("predict", runs[0])
    shutil.copy(OUT, "final.csv")
    with pytest.raises(UserError, match="not written by `geoml evaluate`"):
        write("evaluate", runs[0])
    with pytest.raises(UserError, match="not written by `geoml predict`"):
        write("predict", runs[1], output="final.csv")


def test_an_empty_file_and_an_output_that_moved_with_its_folder_are_replaced(runs):
    Path("here").mkdir()
    Path("here/out.csv").touch()
    write("predict", runs[0], output="here/out.csv")
    first = Path("here/out.csv").read_bytes()
    Path("here").rename("there")
    write("predict", runs[1], output="there/out.csv")
    assert b"" != first != Path("there/out.csv").read_bytes()


def test_an_output_that_is_also_the_input_needs_force(runs):
    write("predict", runs[0])
    with pytest.raises(UserError, match="the table that this command reads"):
        geoml("predict", runs[1], OUT, "--output", OUT.absolute())
    geoml("predict", runs[1], OUT, "--output", OUT, "--force")
    assert {"predicted (input)", "predicted"} <= set(pd.read_csv(OUT))


def test_a_file_of_the_run_is_never_replaced_but_an_output_may_lie_beside_it(runs):
    with pytest.raises(UserError, match="a file of the run"):
        write("predict", runs[0], "--force", output=runs[0] / "data.csv")
    for level in ("0.8", "0.9"):
        write("predict", runs[0], "--level", level, output=runs[0] / "mine.csv")


def test_a_chart_keeps_a_picture_of_the_users(runs):
    Path("site.png").write_bytes(b"a photograph")
    with pytest.raises(UserError, match=r"site\.png"):
        write("chart", runs[0], output="site.png")
    assert not Path("site.csv").exists()


def test_csv_never_goes_under_a_workbooks_name(runs):
    with pytest.raises(UserError, match=r"name it out\.csv"):
        write("predict", runs[0], output="out.xls")


def test_a_file_that_excel_would_garble_has_a_byte_order_mark(runs, capsys):
    write("predict", runs[0])
    assert OUT.read_bytes().startswith(b"cement,")
    lab_table(8).assign(**{"γ (kN/m³)": 18}).to_csv("new.csv", index=False)
    write("predict", runs[0])
    geoml("predict", runs[0], "new.csv")
    assert OUT.read_bytes() == codecs.BOM_UTF8 + capsys.readouterr().out.encode()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Windows has no pipes among its files")
def test_a_pipe_is_written_to_and_not_replaced(runs):
    os.mkfifo(OUT)
    with os.fdopen(os.open(OUT, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        write("predict", runs[0])
        assert pipe.read().startswith(b"cement,")
    assert OUT.is_fifo()


def test_report_keeps_a_file_that_was_edited(runs, capsys, monkeypatch):
    monkeypatch.setattr("geoml.report.parts.SECTIONS", dict.fromkeys(SECTIONS, ()))
    folder = Path(shutil.copytree(runs[0], "run"))
    tex, page = folder / "report.tex", folder / "report.html"
    geoml("report", folder)
    drawn = {file: file.read_bytes() for file in (tex, page)}
    tex.write_bytes(drawn[tex] + b"% my discussion\n")
    page.write_bytes(drawn[page].replace(b"\n", b"\r\n"))
    geoml("report", folder)
    assert "Not drawn again: report.tex." in " ".join(capsys.readouterr().err.split())
    assert tex.read_bytes().endswith(b"% my discussion\n")
    assert page.read_bytes() == drawn[page]
    geoml("report", folder, "--force")
    assert tex.read_bytes() == drawn[tex]
