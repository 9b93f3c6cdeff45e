"""Nothing leaks into a score: copies, groups, ids and earlier models."""

import json

import numpy as np
import pytest
from command import refusal, result, run, write_table

QUICK = ["--steps", 2]


def coin_flips(rows, columns=8):
    random = np.random.default_rng(0)
    return [[*random.normal(size=columns).round(3), random.choice(["p", "q"])] for _ in range(rows)]


@pytest.mark.parametrize("flags", [["--cv", 5], ["--holdout", 0.5]])
@pytest.mark.parametrize("columns", [1, 8])
def test_copies_of_coin_flips_score_as_coin_flips(flags, columns):
    table = write_table("t.csv", [*"abcdefgh"[:columns], "label"], coin_flips(100, columns) * 4)
    found = result("train", table, *flags)
    low, high = found["accuracy_interval"]
    assert low < 0.55 and high - low > 0.18  # as for 100 rows at most, not 400
    assert found["copied_rows"] >= 300
    assert found["penalty"] >= 3  # an inner split that leaked would have rewarded learning by heart


def test_copies_of_a_long_survey_are_still_copies():
    random = np.random.default_rng(0)
    rows = [[*random.choice(["yes", "no"], 10), random.choice(["p", "q"])] for _ in range(100)]
    assert (
        result("train", write_table("t.csv", [*"abcdefghij", "label"], rows * 5), "--cv", 5)["cv_accuracy"]
        < 0.7
    )


@pytest.mark.parametrize("dependent", [False, True])
def test_a_short_survey_repeats_by_nature(dependent):
    answers = np.random.default_rng(0).integers(0, 6 if dependent else 2, (600, 3))
    if dependent:
        answers[:, 1] = answers[:, 2] = answers[:, 0]
    rows = [[f"a{a}", f"b{b}", f"c{c}", "pq"[(a + b + c) % 2]] for a, b, c in answers]
    found = result("train", write_table("t.csv", [*"abc", "label"], rows))
    assert (found["test_accuracy"], found["test_rows"], found["copied_rows"]) == (1, 120, 0)


def visits(name):
    """Five nearly equal rows for each of 60 patients, whose labels are coin flips."""
    random = np.random.default_rng(1)
    rows = [
        [f"P{i}", *(row[:-1] + 0.01 * random.normal(size=8)), row[-1]]
        for _ in range(5)
        for i, row in enumerate(coin_flips(60))
    ]
    return write_table("t.csv", [name, *"abcdefgh", "label"], rows)


def test_a_group_stays_on_one_side():
    table = visits("who")
    assert result("train", table, "--drop", "who", "--cv", 5)["cv_accuracy"] > 0.95
    found = result("train", table, "--group", "who", "--cv", 5)
    assert found["cv_accuracy"] < 0.7
    assert (found["groups"], found["columns"]) == (60, list("abcdefgh"))
    assert result("train", table, "--group", "who", *QUICK)["test_rows"] == 60
    assert "from 2 to 60" in refusal("train", table, "--group", "who", "--cv", 61)


def test_a_repeated_id_is_left_out_and_keeps_its_rows_together():
    table = visits("patient_id")
    found = result("train", table, "--cv", 5)
    assert (found["groups"], found["columns"]) == (60, list("abcdefgh"))
    assert (
        found["cv_accuracy"]
        == result("train", table, "--group", "patient_id", "--cv", 5)["cv_accuracy"]
        < 0.7
    )
    assert "left out column 'patient_id'" in run("train", table, *QUICK).stdout
    assert "groups" not in result("train", table, "--drop", "patient_id", *QUICK)


@pytest.mark.parametrize(
    ("name", "prefix", "subjects"),
    [("subject_id", "", 12), ("speaker", "s", 12), ("patient_nbr", "48", 40), ("name", "R", 32)],
)
def test_subjects_with_one_label_each_stay_together(name, prefix, subjects):
    rows = [[f"{prefix}{i}", *row] for _ in range(6) for i, row in enumerate(coin_flips(subjects))]
    for row, wobble in zip(rows, np.random.default_rng(0).normal(0, 0.01, len(rows)), strict=True):
        row[1] += wobble
    found = result("train", write_table("t.csv", [name, *"abcdefgh", "label"], rows), *QUICK)
    assert (found["groups"], found["columns"]) == (subjects, list("abcdefgh"))


def test_rows_that_an_earlier_model_saw_do_not_score_its_successor():
    rows = coin_flips(100)
    table, more = (
        write_table(name, [*"abcdefgh", "label"], part) for name, part in [("t", rows[:80]), ("more", rows)]
    )
    first = result("train", table, *QUICK, "--out", "first")
    again = [table, "--init", "first", *QUICK]
    assert result("train", *again, "--out", "second")["test_rows"] == first["test_rows"] == 16
    assert result("train", table, "--init", "second", *QUICK)["test_rows"] == 16
    for flags in (["--cv", 3], ["--holdout", 0.2, "--seed", 1]):
        assert "would now score it" in refusal("train", *again, *flags)
    run("train", *again, "--holdout", 0, "--out", "third")
    assert "would now score it" in refusal("train", table, "--init", "third", "--cv", 3)
    for arguments in (
        [*again, "--seed", 1],
        [more, "--init", "first", *QUICK, "--out", "all"],
        [table, "--init", "all", *QUICK],
    ):
        done = run("train", *arguments, "--json")
        assert "No rows are held out" in done.stderr
        assert json.loads(done.stdout).get("test_accuracy") is None


def test_two_sites_and_a_missing_one():
    rows = [["AB"[i % 2], *row] for i, row in enumerate(coin_flips(40, 1))]
    found = result("train", write_table("t.csv", ["site", "a", "label"], rows), "--group", "site")
    assert (found["test_rows"], found["accuracy_interval"]) == (20, None)
    rows[3][0] = ""
    assert "t.csv:5: " in refusal(
        "train", write_table("t.csv", ["site", "a", "label"], rows), "--group", "site"
    )


def kept_in_a_sorted_file(name, values, regress=False, shuffled=False):
    random = np.random.default_rng(0)
    labels = np.sort(random.normal(size=200)) if regress else ["p"] * 100 + ["q"] * 100
    rows = list(zip(values, random.normal(size=200), labels, strict=True))
    order = random.permutation(200) if shuffled else range(200)
    table = write_table("t.csv", [name, "noise", "label"], [rows[i] for i in order])
    return name in result("train", table, *QUICK, *["--regress"] * regress)["columns"]


SPARSE = np.sort(np.random.default_rng(0).choice(10**6, 200, replace=False))
BELL = np.sort(np.random.default_rng(0).normal(size=200))


@pytest.mark.parametrize("options", [{}, {"regress": True}], ids=str)
@pytest.mark.parametrize(
    "ids",
    [
        [1234567890123456789 + i for i in range(200)],
        [10**30 + 7 * i for i in range(200)],
        SPARSE,
        [f"{k:07}" for k in SPARSE],
        [f"{k}.0" for k in range(5000, 7000, 10)],
        [f"{k}-P" for k in range(200)],
        [*range(1000, 1100), *range(50000, 50100)],
    ],
    ids=["19 digits", "31 digits", "sparse", "padded", "tens", "suffix", "blocks"],
)
def test_an_id_is_known_by_its_behaviour(ids, options):
    assert not kept_in_a_sorted_file("k", ids, **options)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("k", BELL.round(4)),
        ("k", (50 + 10 * BELL).astype(int)),
        ("k", (5e5 + 1e5 * BELL).astype(int)),
        ("k", np.exp(12 + BELL).astype(int)),
        ("k", SPARSE / 1000),
        ("k", np.repeat(np.arange(1980, 2020), 5)),
        ("income", SPARSE),
        ("k", [f"{k} kg" for k in SPARSE]),
    ],
    ids=range(8),
)
def test_a_measurement_that_the_file_is_sorted_by_is_kept(name, values):
    assert kept_in_a_sorted_file(name, values)


def test_in_a_shuffled_file_only_a_count_is_an_id():
    assert kept_in_a_sorted_file("k", SPARSE, shuffled=True)
    assert not kept_in_a_sorted_file("k", range(5000, 5200), shuffled=True)


def test_a_few_of_many_possible_answers_are_no_survey():
    random = np.random.default_rng(0)
    rows = [[*(f"a{k}" for k in random.integers(0, 6, 4)), random.choice(["p", "q"])] for _ in range(40)]
    assert (
        result("train", write_table("t.csv", [*"abcd", "label"], rows * 12), "--cv", 5)["cv_accuracy"] < 0.75
    )
