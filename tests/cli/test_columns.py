"""A column keeps its meaning from training to prediction."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pytest
from command import IRIS, refusal, result, run, write, write_table


def train(cells, labels, *flags, out="run"):
    """Returns the stored column."""
    rows = [[f'"{cell}"', label] for cell, label in zip(cells, labels, strict=True)]
    run("train", write_table("t.csv", ["x", "label"], rows), "--holdout", 0, "--out", out, *flags)
    return json.loads(Path(out, "model.json").read_text())["columns"][0]


def new_table(*cells):
    return write_table("new.csv", "x", [[f'"{cell}"'] for cell in cells])


def read_as(*cells):
    return [
        row[0] for row in result("predict", "run", new_table(*cells), "--circuit-inputs")["circuit_inputs"]
    ]


HALVES = "p" * 20 + "q" * 20
DAYS = [datetime.datetime(2022, 1, 1) + datetime.timedelta(9 * i) for i in range(40)]


@pytest.mark.parametrize(
    "spelling",
    [
        *[
            "%Y-%m-%d",
            "%Y/%m/%d",
            "%d.%m.%Y",
            "%m/%d/%Y",
            "%-m/%-d/%y",
            "%d/%m/%Y %H:%M",
            "%d-%b-%y",
            "%B %-d, %Y",
        ],
        *[
            "%Y-%m-%d %H:%M:%S.%f",
            "%Y-%m-%dT02:30:00+02:30",
            "%Y-%m-%dT%H:%M:%SZ",
            "%m/%d/%Y 12:00 AM",
            "%d %b %Y",
            "%a %b %d %H:%M:%S %Y",
            "%Y-%m-%d 01:00 CET",
        ],
    ],
)
def test_dates_become_days(spelling):
    column = train([day.strftime(spelling) for day in DAYS], HALVES, "--steps", 0)
    assert (column["type"], column["scales"][0][2:]) == ("date", [18993, 18993 + 9 * 39])
    assert read_as(datetime.datetime(2022, 3, 4).strftime(spelling), "2022-03-04 12:00") == [19055, 19055.5]


def test_an_ambiguous_day_and_month_is_asked_about():
    cells = [f"{1 + i % 12:02}/{1 + i // 4:02}/2022" for i in range(40)]
    assert train(cells, HALVES, "--dates", "mdy")["dates"] == "mdy"
    assert "t.csv:3: '02/01/2022' in column 'x' is ambiguous" in refusal("train", "t.csv")
    assert "is not a date" in refusal("predict", "run", new_table("02/30/2022"))
    assert "with the month first" in refusal("predict", "run", new_table("13/01/2022", "02/01/2022"))


def test_a_short_year_may_come_first():
    column = train([day.strftime("%y-%m-%d") for day in DAYS], HALVES, "--dates", "ymd")
    assert column["scales"][0][2] == 18993
    assert "--dates ymd" in refusal("train", "t.csv")


def test_the_unit_is_kept():
    assert train([f"{i}.5 kg" for i in range(40)], HALVES)["unit"] == "kg"
    assert read_as("12.5 kg", "30kg", "7") == [12.5, 30, 7]
    for cell, unit in [("12 lb", "lb"), ("12 mkg", "mkg"), ("$12", "$")]:
        assert f"is in '{unit}', but the model was trained on 'kg'" in refusal(
            "predict", "run", new_table(cell)
        )


def test_signs_are_units_too():
    assert train([f"{i}%" for i in range(40)], HALVES)["unit"] == "%"
    assert read_as("25%") == [0.25]
    assert "could be 25% or 2500%" in refusal("predict", "run", new_table("25"))
    train([f"${i}" for i in range(40)], HALVES, out="dollars")
    assert "is in '€'" in refusal("predict", "dollars", new_table("€5"))


def test_the_decimal_mark_is_kept_unless_the_file_shows_another():
    assert train([f"{50 * i},5" for i in range(40)], HALVES)["decimal"] == ","
    assert read_as("1,234", "1.234") == [1.234, 1234]
    assert read_as("1.234", "2.5") == [1.234, 2.5]


@pytest.mark.parametrize("gap", ["-", ".", "unknown", "not measured"])
def test_a_mostly_missing_column_is_numbers(gap):
    column = train([gap if i % 4 else i + 0.5 for i in range(80)], HALVES * 2)
    assert column["type"] == "number"
    assert read_as(gap, 4.25) == [column["fill"], 4.25]


def test_na_among_regions_is_a_region():
    assert train(["NA", "EU", "APAC", ""] * 10, "pqqq" * 10)["categories"] == ["APAC", "EU", "NA"]
    found = result("predict", "run", new_table("NA"))
    assert (found["predictions"], found["filled_cells"]) == (["p"], 0)
    assert train(["NA", "YES", "NO", "NO"] * 10, "pqqq" * 10, out="answers")["categories"] == ["NO", "YES"]


@pytest.mark.parametrize(
    ("labels", "classes", "kind"),
    [
        (["9007199254740993", "9007199254740992"], ["9007199254740992", "9007199254740993"], "integer"),
        (["1.10", "1.1", "02134"], ["1.1", "1.10", "02134"], "text"),
        (["10", "2", "2", "2.0"], ["2", "10"], "integer"),
        (["1.0", "0.5"], ["0.5", "1.0"], "float"),
        (["TRUE", "FALSE"], ["FALSE", "TRUE"], "boolean"),
        (["NA", "EU"], ["EU", "NA"], "text"),
    ],
)
def test_classes_keep_their_spelling_and_type(labels, classes, kind):
    train(np.arange(12 * len(labels)) / 7, labels * 12, "--steps", 0)
    model = json.loads(Path("run/model.json").read_text())
    assert (model["classes"], model["class_type"]) == (classes, kind)


@pytest.mark.parametrize("header", ["a,b,label\n", ""])
def test_a_row_of_empty_cells_gets_a_prediction(header):
    run("train", write("t.csv", header + "0.1,5,p\n0.9,7,q\n" * 5), "--out", "run")
    text = header.replace(",label", "") + ",\n0.1,5\n\n,\n0.9,7\n,\n"
    found = result("predict", "run", write("new.csv", text))
    assert (len(found["predictions"]), found["filled_cells"]) == (5, 6)


def zipped(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("xl/workbook.xml", data)
    return archive.getvalue()


@pytest.mark.parametrize(
    ("pack", "name"),
    [(zipped, "workbook"), (gzip.compress, "gzip"), (bz2.compress, "bzip2"), (lzma.compress, "xz")],
)
def test_a_packed_file_is_told_what_it_is(pack, name):
    message = refusal("train", write("t.csv", pack(IRIS.read_bytes())))
    assert name in message and "--encoding" not in message


@pytest.mark.parametrize("flags", [[], ["--regress"], ["--model", "logistic"]])
def test_init_matches_columns_and_categories_by_name(flags):
    random = np.random.default_rng(0)
    rows = [
        [a, b, colour, a + b if "--regress" in flags else int(a > 0)]
        for a, b, colour in zip(
            random.normal(size=90), random.normal(size=90), ["red", "blue", "green"] * 30, strict=True
        )
    ]
    common = ["--label", "y", "--holdout", 0, *flags]
    run("train", write_table("all.csv", "abcy", rows), *common, "--out", "first")
    # Fewer rows, so that the scaling differs; no blue; and the columns the other way round.
    part = write_table("part.csv", "ycba", [row[::-1] for row in rows[:60] if row[2] != "blue"])
    run("train", part, *common, "--init", "first/model.json", "--steps", 0, "--out", "second")
    key = "predictions" if "--regress" in flags else "probabilities"
    assert np.allclose(
        result("predict", "second", part)[key], result("predict", "first", part)[key], atol=1e-9
    )
    assert "has the columns 'a', 'b'" in refusal(
        "train", part, *common, "--init", "first/model.json", "--drop", "a"
    )


def test_init_takes_a_comparisons_best_run():
    first = result("descend", "(x-2)^2", "--optimizer", "gd,nag", "--steps", 3, "--lr", 0.1, "--out", "run")
    second = result("descend", "(x-2)^2", "--init", "run/result.json", "--steps", 0)
    assert second["parameters"] == first["runs"][first["best_run"]]["parameters"]
