"""Rebuild the bundled noun index from NLTK's WordNet 3.0: python scripts/build_wordnet_index.py"""

from pathlib import Path

import numpy as np

from locsem.lexicon._nltk_index import build_index, build_usage, nltk_reader

FOLDER = Path(__file__).parent.parent / "src" / "locsem" / "lexicon" / "wordnet"

if __name__ == "__main__":
    reader = nltk_reader("3.0")
    index, details = build_index(reader)
    # Every first score reads these two, and inflating them would be a tenth of its time.
    np.savez(FOLDER / "usage.npz", **build_usage(reader))
    np.savez(FOLDER / "nouns.npz", **index)
    np.savez_compressed(FOLDER / "glosses.npz", **details)
