"""The noun index against NLTK's reader."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from scoring.checks import nltk_wordnet
from support import require

from locsem import Classes, Evaluator, InputError, Segmentation
from locsem.lexicon import _wordnet
from locsem.lexicon._labels import Kind, parse_label
from locsem.lexicon._lookup import lookup
from locsem.lexicon._wordnet import FOLDER, load_wordnet


def assert_same_concepts(index, synsets):
    for synset in synsets:
        concept = index.at_offset(synset.offset())
        assert index.name(concept) == synset.name()
        assert (index.lemmas(concept), index.gloss(concept)) == (synset.lemma_names(), synset.definition())
        for found, links in (
            (index.parents(concept), synset.hypernyms() + synset.instance_hypernyms()),
            (index.wholes(concept), synset.part_holonyms() + synset.member_holonyms()),
        ):
            assert list(map(index.offset, found)) == sorted({link.offset() for link in links})


def test_every_concept_and_link():
    index, synsets = load_wordnet(), list(nltk_wordnet().all_synsets("n"))
    assert len(index) == len(synsets) == 82_115
    assert_same_concepts(index, synsets)


def test_every_words_senses_and_base_forms():
    index, reader = load_wordnet(), nltk_wordnet()
    words = sorted(reader.all_lemma_names("n"))
    assert index._words == words
    plurals = [word + ending for word in words[::40] for ending in ("s", "es")]
    plurals += ["ladies", "wolves", "firemen", "churches", "dishes", "boxes", "s", "ies", ""]
    for word in [*words, *reader._exception_map["n"], *plurals]:
        senses = [sense for form in (word, *index.base_forms(word)) for sense in index.senses(form)]
        expected = dict.fromkeys(synset.offset() for synset in reader.synsets(word, "n"))
        assert list(map(index.offset, dict.fromkeys(senses))) == list(expected), word


def test_tag_counts_and_sense_keys():
    index, reader = load_wordnet(), nltk_wordnet()
    for word in [*index._words[::700], "cat", "toaster", "earth", "windows"]:
        lemmas = reader.lemmas(word, "n")
        first = [lemma for lemma in lemmas if lemma.synset() == lemmas[0].synset()]
        assert index.first_sense_is_tagged(word) == any(lemma.count() for lemma in first), word
        for lemma in lemmas:
            assert parse_label(lemma.key(), index).candidates == (index.at_offset(lemma.synset().offset()),)


def test_every_concepts_name_and_every_word_reads_back():
    index, parse = load_wordnet(), parse_label.__wrapped__
    assert [c for c in range(len(index)) if parse(index.name(c), index).candidates != (c,)] == []
    others = {word for word in index._words if parse(word, index)[:2] != (Kind.WORD, word)}
    assert others == {"background", "unknown", "void"}


def test_synsets_as_labels():
    reader = nltk_wordnet()
    tiger, lion = reader.synset("tiger.n.02"), reader.synset("lion.n.01")
    classes = Classes([tiger, [tiger, lion], {lion: 1}], wordnet=reader)
    assert classes.labels == {0: ("tiger.n.02",), 1: ("tiger.n.02", "lion.n.01"), 2: ("lion.n.01",)}
    with pytest.raises(InputError, match=r"run\.v\.01.*no noun"):
        Classes([reader.synset("run.v.01")])


def test_wordnet_31(cli):
    reader = nltk_wordnet("wordnet31")
    index = load_wordnet("3.1")
    assert (index.version, len(index)) == ("3.1", 82_192)
    assert load_wordnet(reader) is index is pickle.loads(pickle.dumps(index))
    assert_same_concepts(
        index, list(map(reader.synset_from_pos_and_offset, "n" * 800, index._offsets[::100].tolist()))
    )

    tiger = reader.synset("tiger.n.02")
    offset = f"n{tiger.offset():08}"
    evaluator = Evaluator(Classes([offset, "lion"], wordnet="3.1"), [tiger, "big cat"])
    evaluator.add("a", [[0, 1]], [[0, 1]])
    assert (evaluator.result().frequency.score, evaluator.result().versions["wordnet"]) == (0.75, "3.1")
    assert offset in cli("lookup", "tiger", "--wordnet", "3.1").stdout
    with pytest.raises(InputError, match=r"no noun of WordNet 3\.0; pass its version"):
        Classes([tiger])
    with pytest.raises(InputError, match=r"image 'b'.*WordNet 3\.0, but the evaluator uses 3\.1"):
        evaluator.add("b", Segmentation([[0]], Classes(["sky"])), [[0]])


def test_versions_that_cannot_be_had(monkeypatch):
    require("nltk.corpus")
    with pytest.raises(InputError, match=r"no WordNet '2\.1'; choose"):
        load_wordnet("2.1")
    monkeypatch.setattr(_wordnet, "_loaded", {})
    monkeypatch.setitem(sys.modules, "nltk.corpus", None)
    with pytest.raises(InputError, match="pip install"):
        load_wordnet("3.1")


def test_threads_that_start_together_share_one_index(monkeypatch):
    words = ["tiger", "geese", "bank (2)", "n02129604", "tiger%1:05:00::", "earth, ground"] * 20
    expected = [lookup(word, load_wordnet()) for word in words]
    monkeypatch.setattr(_wordnet, "_loaded", {})
    barrier = Barrier(6)

    def look_up(_):
        barrier.wait()
        index = load_wordnet()
        return index, [lookup(word, index) for word in words]

    with ThreadPoolExecutor(6) as pool:
        indexes, found = zip(*pool.map(look_up, range(6)), strict=True)
    assert len(set(indexes)) == 1
    assert list(found) == [expected] * 6


def test_the_notice_ships_with_the_index():
    assert "WordNet 3.0 Copyright 2006 by Princeton University" in (FOLDER / "LICENSE").read_text()
