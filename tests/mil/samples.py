"""Bags for tests and benchmarks."""

from functools import cache

import numpy as np

from locsem.formats import read_bags
from locsem.mil import ASVM, ASVMCV, DDSVM, EMDD, IAPR, MINN, BagScaler, DiverseDensity, MiSVM, WitnessSVM

LEARNERS = [
    ASVM(),
    ASVMCV(cv=0.25, random_state=0),
    MiSVM(random_state=0),
    WitnessSVM(random_state=0),
    DiverseDensity(random_state=0),
    EMDD(random_state=0),
    IAPR(random_state=0),
    DDSVM(random_state=0),
    MINN(random_state=0),
]


def planted(seed=0, count=60, features=8, sizes=(3, 8)):
    """Uniform noise, with one instance near a corner in every other bag. Gives those instances' flags too."""
    random = np.random.default_rng(seed)
    bags = [random.uniform(size=(random.integers(*sizes), features)) for _ in range(count)]
    flags = [np.zeros(len(bag), bool) for bag in bags]
    for bag, flag in zip(bags[1::2], flags[1::2], strict=True):
        row = random.integers(len(bag))
        bag[row], flag[row] = random.normal(1.0, 0.04, features), True
    return bags, np.arange(count) % 2, flags


@cache
def musk(data, number):
    """Scaled to [0, 1]."""
    found = read_bags(data / f"mil/musk/clean{number}.data.xz")
    return BagScaler().fit_transform(found.bags), found.y


def deep(seed, count, size, features=768, witnesses=0.1, every=2):
    """Single-precision bags like a network's features: correlated clusters, of which one is the concept."""
    world, random = np.random.default_rng(0), np.random.default_rng([1, seed])
    mixing = (world.normal(size=(64, features)) / np.sqrt(5 * np.arange(1, 65))[:, None]).astype(np.float32)
    kinds = world.normal(size=(31, 64)).astype(np.float32)
    bags, y = [], np.arange(count) % every == 1
    for positive in y:
        members = random.integers(1, len(kinds), size)
        members[: max(1, round(witnesses * size)) * positive] = 0
        bag = random.random((size, features), np.float32)
        bag += (kinds[members] + 0.8 * random.standard_normal((size, 64), np.float32)) @ mixing
        bags.append(bag)
    return bags, y


def several(seed, count):
    """Bags of owls, of jays and of neither. The first instance is the bird."""
    random, y = np.random.default_rng(seed), np.resize(["owl", "none", "jay"], count)
    bags = list(random.uniform(size=(count, 4, 8)))
    for bag, label in zip(bags, y, strict=True):
        if label != "none":
            bag[0] = random.normal(1.1 if label == "owl" else -0.1, 0.04, 8)
    return bags, y
