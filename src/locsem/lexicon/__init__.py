"""The WordNet index, label syntax and class tables."""

from locsem.lexicon._aliases import Aliases, as_pairs
from locsem.lexicon._class_rows import ClassRow, classes_from_rows, rows_of
from locsem.lexicon._classes import (
    VOID_IDS,
    Classes,
    Colour,
    classes_from_json,
    classes_to_json,
    foreground_id,
    table_difference,
    with_ignored,
)
from locsem.lexicon._entries import (
    Entry,
    as_id,
    as_ids,
    as_items,
    as_number,
    by_id,
    check_ordered,
    label_text,
    make_entry,
)
from locsem.lexicon._labels import (
    Kind,
    Label,
    check_label,
    check_literal,
    meaningful,
    parse_label,
    spelling_of,
    word_label,
)
from locsem.lexicon._lookup import Sense, lookup, senses_of
from locsem.lexicon._meanings import meanings, with_senses_filled
from locsem.lexicon._preset_senses import (
    as_benchmark,
    preset_note,
    taken_for,
    with_known_senses,
    with_senses_of,
)
from locsem.lexicon._presets import PRESETS, Preset, find_preset
from locsem.lexicon._reading import Reading, Resolution, read_label, read_labels, read_literally, resolve
from locsem.lexicon._recogniser import name_forms, recognise
from locsem.lexicon._siblings import fitting, siblings
from locsem.lexicon._table_reading import read_entries
from locsem.lexicon._taxonomy import Taxonomy
from locsem.lexicon._wordnet import BUNDLED_VERSION, Ragged, Relations, WordNet, load_wordnet
