"""`locsem lookup`."""

import json

import pytest


def senses(cli, *words):
    return json.loads(cli("lookup", *words, "--json").stdout)


def test_shows_each_sense_with_its_gloss_and_ancestors(cli):
    reading, *lines = cli("lookup", "tiger").stdout.splitlines()
    assert reading == 'read as "tiger" (as written): tiger.n.02 (preset sense)'
    assert len(lines) == 6
    assert lines[3].split() == ["tiger", "(2)", "tiger.n.02", "n02129604"]
    assert lines[4].startswith("    tiger, Panthera tigris: large feline")
    assert lines[5].startswith("    is a: big_cat.n.01 > feline.n.01")
    assert lines[5].endswith("> entity.n.01")


@pytest.mark.parametrize(
    "word", ["bank", "windows", "Geese", "void", "background", "carbon 14", "earth, ground", "1"]
)
def test_each_label_shown_means_that_sense(cli, word):
    found = senses(cli, *word.split())
    assert found
    for sense in found:
        assert senses(cli, sense["label"]) == [sense]
        for form in ("concept", "offset"):
            assert [other["gloss"] for other in senses(cli, sense[form])] == [sense["gloss"]]


def test_a_base_forms_senses_follow_the_words_own(cli):
    assert [sense["label"] for sense in senses(cli, "windows")[:3]] == [
        "windows (1)",
        "window (1)",
        "window (2)",
    ]


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("a blue motercycle", "no noun 'a blue motercycle'; try a synonym"),
        ("tiger (3)", "2 noun senses"),
        (" ", "empty"),
    ],
)
def test_words_that_wordnet_lacks(cli, word, message):
    run = cli("lookup", word)
    assert (run.exit_code, run.stdout) == (2, "")
    assert message in run.stderr
