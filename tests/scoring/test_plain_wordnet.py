"""The oracle's WordNet against NLTK's reader."""

from itertools import combinations

import pytest
from scoring import plain_wordnet as plain
from scoring.checks import nltk_wordnet


@pytest.fixture(scope="module")
def reader():
    return nltk_wordnet()


@pytest.fixture(scope="module")
def synsets(reader):
    return list(reader.all_synsets("n"))


def names(synsets):
    return {synset.name() for synset in synsets}


def test_every_concept_and_link(synsets):
    for synset in synsets:
        name = synset.name()
        assert plain.offset(name) == synset.offset()
        assert plain.parents(name) == names(synset.hypernyms() + synset.instance_hypernyms())
        assert plain.wholes(name) == names(synset.part_holonyms() + synset.member_holonyms())


def test_every_words_senses_and_base_forms(reader):
    words = sorted(reader.all_lemma_names("n"))
    plurals = [word + ending for word in words[::40] for ending in ("s", "es")]
    plurals += ["ladies", "wolves", "firemen", "churches", "dishes", "boxes", "s", "ies", ""]
    for word in [*words, *reader._exception_map["n"], *plurals]:
        offsets = reader._lemma_pos_offset_map.get(word, {}).get("n", [])
        assert list(map(plain.offset, plain.senses(word))) == offsets, word
        assert plain.base_forms(word) == [form for form in reader._morphy(word, "n") if form != word], word


def test_offsets_sense_keys_and_tag_counts(synsets):
    tagged = set()
    for synset in synsets[::150]:
        assert plain.at_offset(synset.offset()) == synset.name()
        for lemma in synset.lemmas():
            assert plain.at_sense_key(lemma.key()) == synset.name()
            word = lemma.name().lower()
            if plain.senses(word)[0] == synset.name():
                expected = any(other.count() for other in synset.lemmas() if other.name().lower() == word)
                assert plain.first_sense_is_tagged(word) == expected, word
                tagged.add(expected)
    assert tagged == {True, False}


def test_path_similarity(synsets):
    for a, b in combinations([*synsets[::1500], *synsets[11000:11020], synsets[0]], 2):
        assert plain.path_similarity(a.name(), b.name()) == a.path_similarity(b)
