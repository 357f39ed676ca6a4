"""Bags and photos in which the word of every region is known."""

import numpy as np
from PIL import Image

from locsem.formats.maps._read import write_map

# Those of the first release, which label regions and need no network.
METHODS = ("prior", "dependent", "correspondence", "asvm", "misvm", "emdd", "spwdd", "joint")
WORDS = ("cow", "grass", "road", "sky", "water")
COLOURS = ((120, 60, 20), (40, 170, 50), (130, 130, 130), (170, 210, 255), (10, 40, 160))


def draw_bags(count, seed, *, features=6, spread=4.0, words=WORDS):
    """Each bag has two regions for each of two or three words. Gives bags, keywords and regions' words."""
    centres = np.random.default_rng(0).normal(0, spread, (len(words), features))
    random = np.random.default_rng([1, seed])
    chosen = [
        random.permutation(random.choice(len(words), random.integers(2, 4), replace=False).repeat(2))
        for _ in range(count)
    ]
    truth = [[words[number] for number in numbers] for numbers in chosen]
    bags = [centres[numbers] + random.normal(size=(len(numbers), features)) for numbers in chosen]
    return bags, [set(regions) for regions in truth], truth


def accuracy(labeler, bags, truth):
    return np.mean(np.concatenate(labeler.predict(bags)) == np.concatenate(truth))


def draw_split(root, split, count, seed):
    """Photos of two stripes, with truth ids from 1 in the order of WORDS, and a file of keywords."""
    random, lines = np.random.default_rng(seed), []
    for kind in ("photos", "truth"):
        (root / kind / split).mkdir(parents=True)
    for number in range(count):
        first = number % len(WORDS)
        second = (first + 1 + number // len(WORDS) % (len(WORDS) - 1)) % len(WORDS)
        ids = np.full((30, 40), first)
        ids[:, random.integers(14, 26) :] = second
        ids = ids[:, :: random.choice([-1, 1])]
        pixels = np.array(COLOURS)[ids] + random.normal(0, 4, (*ids.shape, 3))
        name = f"{split}{number:02}"
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(root / "photos" / split / f"{name}.png")
        write_map(root / "truth" / split / f"{name}.png", ids + 1)
        lines.append(f"{name}\t{WORDS[first]}\t{WORDS[second]}\n")
    (root / f"keywords_{split}.tsv").write_text("".join(lines))


def draw_world(root):
    draw_split(root, "train", 20, 0)
    draw_split(root, "test", 10, 1)
    concepts = ("cattle.n.01", "grass.n.01", "road.n.01", "sky.n.01", "body_of_water.n.01")
    rows = (
        f"{n}\t{word}\t{concept}\n" for n, (word, concept) in enumerate(zip(WORDS, concepts, strict=True), 1)
    )
    (root / "classes.tsv").write_text("id\tname\tconcept\n" + "".join(rows))
    return root
