"""Turns one of NLTK's WordNet readers into the arrays of a noun index."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError

Arrays = dict[str, NDArray[Any]]


def nltk_reader(version: str) -> Any:
    corpus = "wordnet" if version == "3.0" else "wordnet" + version.replace(".", "")
    try:
        import nltk.corpus
    except ImportError as error:
        raise InputError(f'WordNet {version} is read through NLTK; run pip install ".[nltk]"') from error
    if not hasattr(nltk.corpus, corpus):
        raise InputError(f'NLTK has no WordNet {version!r}; choose "3.0" or "3.1"')
    reader = getattr(nltk.corpus, corpus)
    try:
        reader.ensure_loaded()
    except LookupError as error:
        raise InputError(
            f"NLTK has no data for WordNet {version}; run python -m nltk.downloader wordnet {corpus}, "
            "or set NLTK_DATA to the folder that holds it"
        ) from error
    return getattr(nltk.corpus, corpus)


def build_index(reader: Any) -> tuple[Arrays, Arrays]:
    """The arrays that scoring needs, and those that only glosses and sense keys need."""
    synsets = sorted(reader.all_synsets("n"), key=lambda synset: synset.offset())
    concept_at = {synset.offset(): concept for concept, synset in enumerate(synsets)}
    words = sorted(reader.all_lemma_names("n"))
    word_number = {word: number for number, word in enumerate(words)}
    # NLTK's public look-up mixes in the senses of base forms, which scoring keeps apart.
    senses = [[concept_at[offset] for offset in reader._lemma_pos_offset_map[word]["n"]] for word in words]
    counts = _tag_counts(reader)

    def linked(*groups: Iterable[Any]) -> list[int]:
        return sorted({concept_at[synset.offset()] for group in groups for synset in group})

    def is_tagged(word: str, concept: int) -> bool:
        lemmas = synsets[concept].lemmas()
        return any(counts.get(lemma.key(), 0) > 0 for lemma in lemmas if lemma.name().lower() == word)

    index: Arrays = {
        "offsets": np.array(list(concept_at), np.int32),
        "head_words": np.array([word_number[s.lemma_names()[0].lower()] for s in synsets], np.int32),
        "words": _text(words),
        "first_sense_tagged": np.array([is_tagged(w, s[0]) for w, s in zip(words, senses, strict=True)]),
        "exceptions": _text(" ".join([form, *bases]) for form, bases in reader._exception_map["n"].items()),
        **_ragged("senses", senses),
        **_ragged("parents", [linked(s.hypernyms(), s.instance_hypernyms()) for s in synsets]),
        **_ragged("wholes", [linked(s.part_holonyms(), s.member_holonyms()) for s in synsets]),
    }
    details: Arrays = {
        "glosses": _text(synset.definition() for synset in synsets),
        "lemmas": _text(" ".join(synset.lemma_names()) for synset in synsets),
        "sense_keys": _text(" ".join(lemma.key() for lemma in synset.lemmas()) for synset in synsets),
    }
    return index, details


def build_usage(reader: Any) -> Arrays:
    """The arrays that only the natural reading needs. Those of senses run parallel to the index's."""
    synsets = {synset.offset(): synset for synset in reader.all_synsets("n")}
    counts = _tag_counts(reader)
    files = sorted({synset.lexname() for synset in synsets.values()})
    senses = []
    for word in sorted(reader.all_lemma_names("n")):
        for offset in reader._lemma_pos_offset_map[word]["n"]:
            lemmas = synsets[offset].lemmas()
            own = [lemma for lemma in lemmas if lemma.name().lower() == word]
            count = max(counts.get(lemma.key(), 0) for lemma in own)
            senses.append((count, own[0] is lemmas[0], all(lemma.name() != word for lemma in own)))
    tag_counts, first_lemma, capitalised = zip(*senses, strict=True)
    usage: Arrays = {
        "file_names": _text(name.removeprefix("noun.") for name in files),
        "files": np.array([files.index(synsets[offset].lexname()) for offset in sorted(synsets)], np.uint8),
        "tag_counts": np.array(tag_counts, np.uint16),
        "first_lemma": np.array(first_lemma),
        "capitalised": np.array(capitalised),
    }
    totals: Counter[tuple[str, str]] = Counter()
    for key, count in counts.items():
        word, _, place = key.partition("%")
        totals[word, "nvara"[int(place[0]) - 1]] += count  # 5 is an adjective's satellite
    for name, part in ("verb", "v"), ("adjective", "a"), ("adverb", "r"):
        words = sorted(word for word in reader.all_lemma_names(part) if word.isalpha())
        usage[f"{name}_words"] = _text(words)
        usage[f"{name}_counts"] = np.array([totals[word, part] for word in words], np.uint16)
        usage[f"{name}_exceptions"] = _text(
            f"{form} {bases[0]}" for form, bases in reader._exception_map[part].items()
        )
    return usage


def _tag_counts(reader: Any) -> dict[str, int]:
    # One pass over the file: Lemma.count() searches it again for each lemma, for minutes in all.
    with reader.open("cntlist.rev") as lines:
        return {key: int(count) for key, _, count in map(str.split, lines)}


def _text(lines: Iterable[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def _ragged(name: str, rows: Sequence[Sequence[int]]) -> Arrays:
    return {
        name: np.array([value for row in rows for value in row], np.int32),
        f"{name}_lengths": np.array([len(row) for row in rows], np.uint8),
    }
