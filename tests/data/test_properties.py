"""Seeded: any supported way of saving reads back equal, and anything else gives a table or a refusal."""

import csv
import io
import random
from contextlib import suppress

import numpy as np
import openpyxl
import pytest
from data.tables import FILES, SOIL, assert_copy_reads_back, load, save

from geoml.data.loading.new_rows import read_new
from geoml.errors import UserError

pytestmark = pytest.mark.filterwarnings("error")

NAMES, UNITS = ["Sample", "Soil", "w", "Level", "UCS"], ["", "", "%", "m", "kPa"]
SOILS = ["Clay", "Lœss", "Silt; sandy, soft"]
PIECES = [
    *",;\t\n\n\r\"' .-%=#\0\ufeffé²",
    "UCS",
    "x",
    "1",
    "25",
    "1,234",
    "1.5",
    "NP",
    "Average",
    "(kPa)",
    "1e308",
    "True",
]
CELLS = [
    *["1", "2", "7", "1.5", "30"] * 6,
    "",
    "",
    "-",
    "-0",
    "1,234",
    "2.500",
    "NP",
    "a",
    "A ",
    "Mean",
    "010",
    "5%",
    "=1",
    "UCS",
]
TERMS = ["water", "age", "Soil", "UCS", "`x`", '"Clay"', "0", "28", "1e308", "ln(age - 7)", "(water > 29)"]
OPERATORS = ["+", "-", "*", "/", "^", "==", "<", "and", "or", "and not", "(", ",", ""]


def typed(number, mark, thousands):
    return f"{number:,}".translate({ord(","): thousands, ord("."): mark})


def saved_somehow(rows, choose, folder):
    as_workbook = choose.random() < 0.2
    mark = choose.choice(".,")
    thousands = choose.choice(["", " ", "\u00a0", "'", "," if mark == "." else "."])
    percent, retype = choose.choice(["", "%", " %"]), choose.choice([str, str.upper, " {} ".format])
    body = [
        [
            name,
            retype(soil),
            typed(w, mark, "") + percent,
            typed(level, mark, ""),
            typed(ucs, mark, thousands),
        ]
        if not as_workbook or choose.random() < 0.3
        else [name, soil, w, level, ucs]
        for name, soil, w, level, ucs in rows
    ]
    if choose.random() < 0.4:
        body.insert(choose.randrange(len(body)), [""] * 5)
    if choose.random() < 0.4:
        body.append([choose.choice(["Average", "TOTAL", "Mean:"]), "", "1", "2", "3"])
    with_units = [f"{name} ({unit})" if unit else name for name, unit in zip(NAMES, UNITS, strict=True)]
    head = choose.choice([[list(map(retype, NAMES)), UNITS], [list(map(retype, with_units))]])
    title = choose.choice([[], [["Lab report, 2nd issue"], []], [["Test", "UCS"], ["Issued", "3 March"]]])
    margin = [""] * choose.randrange(2)
    lines = [margin + line for line in title + head + body]
    if as_workbook:
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line)
        book.save(folder / "lab.xlsx")
        return folder / "lab.xlsx"
    text = io.StringIO()
    quoting = choose.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending = choose.choice(["\n", "\r\n", "\r"])
    csv.writer(text, delimiter=choose.choice(",;\t|"), quoting=quoting, lineterminator=ending).writerows(
        lines
    )
    return save(folder, text.getvalue().encode(choose.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"])))


def reads_back_equal(seed, folder):
    choose = random.Random(seed)
    rows = [
        (
            f"S{row}",
            SOILS[row % 3],
            choose.randrange(50, 900) / 10,
            choose.randrange(-999, 999) / 100,
            choose.randrange(1_000, 90_000) / 10,
        )
        for row in range(choose.choice([6, 15, 130]))
    ]
    table = load(saved_somehow(rows, choose, folder))
    expected = [[SOILS.index(soil), *numbers] for _, soil, *numbers in rows]
    assert np.column_stack([table.X, table.y]).tolist() == expected, seed
    assert [(column.unit or "").lower() for column in table.schema.inputs] == UNITS[1:4], seed
    assert np.array_equal(read_new(saved_somehow(rows, choose, folder), table.schema).X, table.X), seed
    assert_copy_reads_back(table, folder)


def table_or_refusal(path, folder, **settings):
    try:
        table = load(path, **settings)
    except UserError as error:
        assert str(error)
        return False
    assert np.isfinite(table.y).all()
    assert not np.isinf(table.X).any()
    assert_copy_reads_back(table, folder)
    with suppress(UserError):
        read_new(path, table.schema, with_target=True)
    return True


def arbitrary_bytes(seed, folder):
    choose = random.Random(seed)
    junk = "".join(choose.choices(PIECES, k=choose.randrange(60))).encode()
    damaged = bytearray(choose.choice([SOIL.encode(), (FILES / "semicolons.csv").read_bytes()]))
    for _ in range(choose.randrange(1, 4)):
        start = choose.randrange(len(damaged))
        damaged[start : start + choose.randrange(3)] = choose.choice(PIECES).encode()
    content = choose.choice([choose.randbytes(choose.randrange(200)), junk, bytes(damaged)])
    return table_or_refusal(save(folder, content), folder, missing="median")


def arbitrary_cells(seed, folder):
    choose = random.Random(seed)
    names = [
        "x",
        *choose.choices(["x", "X", "", "No", "2", "w (%)", "Mix", "z"], k=choose.randrange(3)),
        "UCS",
    ]
    rows = [choose.choices(CELLS, k=len(names)) for _ in range(choose.randrange(3, 12))]
    options = {
        "missing": choose.choice(["drop", "median", "zero"]),
        "replace": choose.choice([{"NP": 0, "a": 3, "=1": "", "UCS": "", "Mean": 1}, {"0": 5, "-": "b"}]),
        "decimal": choose.choice(["point", "comma"]),
        "group": names[-2],
        "by": names[-2],
        "categorical": "x",
        "features": ["x"],
        "derive": {"d": "1 / x"},
        "where": "UCS > 1",
    }
    settings = {key: value for key, value in options.items() if choose.random() < 0.5}
    return table_or_refusal(save(folder, "\n".join(map(";".join, [names, *rows]))), folder, **settings)


def damaged_workbook(seed, folder):
    choose = random.Random(seed)
    name = f"formats.{choose.choice(['xlsx', 'xls', 'ods'])}"
    damaged = bytearray((FILES / name).read_bytes())
    for _ in range(choose.randrange(1, 4)):
        damaged[choose.randrange(len(damaged))] = choose.randrange(256)
    return table_or_refusal(save(folder, bytes(damaged), name), folder, features=["Cement", "Water"])


def arbitrary_formulas(seed, folder):
    choose = random.Random(seed)
    words = [
        choose.choice(OPERATORS if place % 2 else TERMS) for place in range(choose.choice([1, 3, 3, 4, 5]))
    ]
    settings = choose.choice(
        [{"where": " ".join(words)}, {"derive": {"d": " ".join(words)}, "missing": "drop"}]
    )
    return table_or_refusal(save(folder, SOIL), folder, **settings)


def test_a_table_saved_in_any_supported_way_reads_back_equal(tmp_path):
    for seed in range(120):
        reads_back_equal(seed, tmp_path)


@pytest.mark.parametrize("trial", [arbitrary_bytes, arbitrary_cells, damaged_workbook, arbitrary_formulas])
def test_anything_gives_a_table_or_a_refusal(trial, tmp_path):
    assert {trial(seed, tmp_path) for seed in range(150)} == {True, False}
