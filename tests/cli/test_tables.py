"""Tables as people save them."""

import json
import re
from pathlib import Path

import pytest
from command import IRIS, refusal, result, run, write

CLEAN = IRIS.read_text()
HEADER, *ROWS = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def lines(header, rows):
    return "\n".join([header, *rows]) + "\n"


def parameters(text, *flags):
    out = result("train", write("t.csv", text), "--steps", 2, *flags)["out"]
    return json.loads(Path(out, "model.json").read_text())["parameters"]


VARIANTS = {
    "semicolons and decimal commas": EUROPEAN,
    "the same with no header": EUROPEAN.split("\n", 1)[1],
    "tabs": CLEAN.replace(",", "\t"),
    "quoted decimal commas": lines(
        HEADER, ['"' + row.replace(",", '","').replace(".", ",") + '"' for row in ROWS]
    ),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", " ,\u00a0"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,,\n"),
    "titles": "Iris, measured in 1935\nExported,2024,,,\n,,,,\n" + CLEAN,
    "no header": "\n".join(ROWS),
    "a title and no header": "Iris\n" + "\n".join(ROWS),
    "numbered columns": lines("0,1,2,3,4", ROWS),
    "trailing delimiters": lines(HEADER, [row + "," for row in ROWS]),
    "an empty column": lines("notes," + HEADER, ["," + row for row in ROWS]),
    "an Id": lines("Id," + HEADER, [f"{i + 1},{row}" for i, row in enumerate(ROWS)]),
    "an unnamed index": lines("," + HEADER, [f"{i},{row}" for i, row in enumerate(ROWS)]),
    "R's row names": lines(HEADER, [f'"{i + 1}",{row}' for i, row in enumerate(ROWS)]),
    "row names": lines("plant," + HEADER, [f'"no.\n{i}",{row}' for i, row in enumerate(ROWS)]),
    "units": lines(HEADER, [row.replace(",", " cm,") for row in ROWS]),
    "an accent apart from its letter": CLEAN.replace("setosa", "s\u00e9tosa").replace("\u00e9", "e\u0301", 1),
    "rows with no label": CLEAN + "1,2,3,4,\n1,2,3,4,NA\n",
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_the_clean_files_model(name):
    assert parameters(VARIANTS[name]) == parameters(CLEAN)


@pytest.mark.parametrize(
    ("text", "cause", "flags"),
    [
        (CLEAN.encode("utf-16"), ":1: this is not UTF-8.*--encoding", ["--encoding", "UTF-16"]),
        (
            CLEAN.replace("virginica", "virgínica").encode("cp1252"),
            ":102: this is not UTF-8",
            ["--encoding", "windows-1252"],
        ),
        (
            CLEAN.replace("setosa", "Setosa", 1),
            "'Setosa' and 'setosa'.*--case fold.*--case keep",
            ["--case", "fold"],
        ),
        (lines("7,2,9,4,kind", ROWS), ":1: .*--header", ["--header", "yes"]),
    ],
    ids=["utf-16", "cp1252", "case", "header"],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(text, cause, flags):
    assert re.search(cause, refusal("train", write("t.csv", text)))
    assert parameters(text, *flags) == parameters(CLEAN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        (lines(HEADER, ROWS[:50]), "one class"),
        (CLEAN.replace("4.7,3.2", "4.7,3.2x", 1), r":4: '3.2x' in column 'sepal width"),
        ("\n".join(ROWS).replace("3.5", "3.5x", 1), ":1: '3.5x'"),
        (CLEAN.replace("4.7,3.2", "4.7,inf", 1), ":4: 'inf'"),
        (CLEAN.replace("4.7,3.2", "4.7", 1), ":4: this row has 4 cells"),
        (CLEAN.replace("4.7,3.2", "4,7,3.2", 1), ":4: this row has 6 cells"),
        (CLEAN.replace("4.7,3.2", '"4.7,3.2', 1), ":4: a quote"),
        (CLEAN.replace("sepal width", "sepal length"), "two columns are named"),
        ('a,y\n"1,234",u\n"2,500",v\n900,u\n', "could be 1234 or 1.234.*--decimal"),
        ("a,b\n1,2\n2,3\n", "--label"),
        (CLEAN + "Total,458.6,563.7,179.9,\n", ":152: .*sum up"),
        (CLEAN.replace("setosa", "setosa.", 1), "full stop"),
    ],
    ids=range(14),
)
def test_a_bad_table_is_refused_with_its_place(text, cause):
    assert re.search(cause, refusal("train", write("t.csv", text)))


def test_a_sole_feature_that_counts_is_no_index():
    table = write("t.csv", lines("day,y", [f"{i},{int(i > 20)}" for i in range(1, 41)]))
    assert result("train", table)["columns"] == ["day"]


def test_predict_matches_names_and_survives_new_cells():
    rows = [f"{i % 7 * 0.5},{'red' if i % 2 else 'blue'},{'hot' if i % 2 else 'cold'}" for i in range(40)]
    run("train", write("t.csv", lines("size,colour,kind", rows)), "--out", "run")
    found = result("predict", "run", write("new.csv", "extra;Colour;size\nx;red;1,5\nx;blue;?\nx;green;1\n"))
    assert found["predictions"][:2] == ["hot", "cold"]
    assert (found["filled_cells"], found["unseen_cells"], len(found["predictions"])) == (1, 1, 3)
    assert "needs the column 'size'" in refusal("predict", "run", write("new.csv", "colour\nred\n"))
    assert "--case fold" in refusal("predict", "run", write("new.csv", "size,colour\n1,Red\n"))


def test_scaling_and_filling_see_only_the_training_rows():
    table = write("t.csv", lines("a,y", [f"{2**i},{i % 2}" for i in range(10)] + ["NA,0"]))
    highs = set()
    for seed in range(6):
        run("train", table, "--holdout", 0.5, "--seed", seed, "--out", seed, "--steps", 0)
        highs.add(json.loads(Path(f"{seed}/model.json").read_text())["columns"][0]["scales"][0][3])
    assert len(highs) > 1


def test_keep_saves_a_column_that_looks_like_an_index():
    table = write("t.csv", lines("year,noise,y", [f"{1980 + i},{i % 3},{i}" for i in range(40)]))
    assert "--keep" in run("train", table, "--regress").stdout
    assert result("train", table, "--regress", "--keep", "year")["test_r2"] > 0.99


def test_predict_keeps_every_row_of_odd_tables():
    run("train", write("t.csv", "red,S,a\nblue,M,b\n" * 5), "--out", "words")
    assert result("predict", "words", write("new.csv", "red,S\nblue,M\n"))["predictions"] == ["a", "b"]
    run("train", write("t.csv", "x,y\n" + "0.1,a\n1.2,b\n" * 5), "--out", "one")
    assert len(result("predict", "one", write("new.csv", 'x\n0.1\n""\n1.2\n'))["predictions"]) == 3
