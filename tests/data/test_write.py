import csv
import io

import numpy as np
import pandas as pd
from data.tables import assert_copy_reads_back, inputs, load
from hypothesis import given, settings
from hypothesis import strategies as st

from geoml.data.write import escape, read_csv, unescape, write_csv

TEXT = st.text(alphabet="'=+-@\t\r\n ,;\"a1.σ", max_size=6)


def test_the_format():
    frame = pd.DataFrame({"=a": [0.1 + 0.2, np.nan], "b": [True, False], "c": ["-3.5", "@x"], "d": [-1, 2]})
    write_csv(frame, out := io.StringIO())
    assert out.getvalue() == "'=a,b,c,d\n0.30000000000000004,true,-3.5,-1\n,false,'@x,2\n"


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(st.tuples(TEXT, st.floats(allow_nan=False), st.booleans()), min_size=1, max_size=4))
def test_a_table_reads_back_exactly_and_holds_no_formula(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    write_csv(pd.DataFrame(rows, columns=["=text", "number", "flag"]), path)
    assert list(read_csv(path, text=["=text"]).itertuples(index=False, name=None)) == rows
    with path.open(encoding="utf-8", newline="") as file:
        for cell, *_ in csv.reader(file):
            assert not cell.lstrip().startswith(tuple("=+-@")) or np.isfinite(float(cell))


def test_numbers_are_written_as_python_writes_them():
    rng = np.random.default_rng(0)
    edges = [0.0, -0.0, 1.0, 1e-4, 9.999e-5, 1e15, 1e16, 5e-324, np.inf, -np.inf]
    numbers = np.concatenate([rng.normal(size=5000) * 10.0 ** rng.integers(-8, 20, 5000), edges])
    whole = rng.integers(-(2**63), 2**63, len(numbers)) >> rng.integers(64, size=len(numbers))
    frame = pd.DataFrame({"double": numbers, "single": numbers.astype(np.float32), "whole": whole})
    write_csv(frame, out := io.StringIO())
    expected = zip(*(map(repr, column.tolist()) for _, column in frame.items()), strict=True)
    assert out.getvalue().splitlines()[1:] == list(map(",".join, expected))


@settings(derandomize=True)
@given(TEXT)
def test_the_escape_is_reversible(text):
    assert unescape(escape(text)) == text


def test_text_columns_stay_text(tmp_path):
    write_csv(pd.DataFrame({"model": ["NA", "010", "true"]}), tmp_path / "t.csv")
    assert read_csv(tmp_path / "t.csv", text=["model"])["model"].tolist() == ["NA", "010", "true"]


def test_the_reader_undoes_the_escape(tmp_path):
    frame = pd.DataFrame(
        {"=SUM(A1:A9)": ["+lime", "'=x", "-"] * 3, "<b>": np.arange(9) ** 2, "UCS": range(9)}
    )
    write_csv(frame, tmp_path / "lab.csv")
    table = load(tmp_path / "lab.csv")
    assert (inputs(table), table.schema.inputs[0].levels) == (["=SUM(A1:A9)", "<b>"], ("'=x", "+lime", "-"))
    assert_copy_reads_back(table, tmp_path)


def test_repeated_values_and_mixed_types():
    frame = pd.DataFrame({"n": pd.array([1, None, 1], "Int64"), "t": ["=a", None, "=a"], "m": [True, 1, 1.0]})
    write_csv(frame, out := io.StringIO())
    assert out.getvalue() == "n,t,m\n1,'=a,true\n,,1\n1,'=a,1.0\n"
