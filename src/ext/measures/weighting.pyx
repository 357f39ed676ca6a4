"""Concept mass, word scores and region scores, all sparse.

A ragged argument comes as its row starts (rows + 1) followed by its values.
"""

import numpy as np

from libc.stdint cimport int32_t, int64_t


def concept_mass(
    const int64_t[::1] ancestor_starts, const int32_t[::1] ancestors, const double[::1] label_mass,
    Py_ssize_t concepts,
):
    """The mass of every concept (concepts,), from that of the labels below it."""
    cdef double[::1] mass = np.zeros(concepts)
    cdef int64_t label, link
    with nogil:
        for label in range(label_mass.shape[0]):
            for link in range(ancestor_starts[label], ancestor_starts[label + 1]):
                mass[ancestors[link]] += label_mass[label]
    return np.asarray(mass)


def word_scores(
    const int64_t[::1] ancestor_starts, const int32_t[::1] ancestors,
    const int64_t[::1] sense_starts, const int32_t[::1] senses,
    const double[::1] mass,
):
    """The range scores above zero: a ragged row of words for each label, and their scores.

    `senses` has a row for each word, and every sense has mass.
    """
    cdef Py_ssize_t labels = ancestor_starts.shape[0] - 1, words = sense_starts.shape[0] - 1
    cdef int64_t label, word, link, use, end = 0, bound = 0
    cdef double total

    # Each concept's uses as a sense form a list: `first_use` points into `next_use`, and `unused` ends it.
    cdef int64_t unused = senses.shape[0]
    cdef int64_t[::1] first_use = np.full(mass.shape[0], unused, np.int64)
    cdef int64_t[::1] next_use = np.empty(unused, np.int64)
    cdef int32_t[::1] user = np.empty(unused, np.int32)
    cdef double[::1] worth = np.empty(unused)
    with nogil:
        for word in range(words):
            total = 0
            for use in range(sense_starts[word], sense_starts[word + 1]):
                total += 1 / mass[senses[use]]
            for use in range(sense_starts[word], sense_starts[word + 1]):
                worth[use] = 1 / mass[senses[use]] / total / mass[senses[use]]
                user[use] = word
                next_use[use] = first_use[senses[use]]
                first_use[senses[use]] = use
        for link in range(ancestors.shape[0]):
            use = first_use[ancestors[link]]
            while use != unused:
                bound += 1
                use = next_use[use]

    cdef int64_t[::1] starts = np.zeros(labels + 1, np.int64)
    cdef int32_t[::1] found = np.empty(bound, np.int32)
    cdef double[::1] scores = np.empty(bound)
    cdef double[::1] sums = np.zeros(words)
    with nogil:
        for label in range(labels):
            for link in range(ancestor_starts[label], ancestor_starts[label + 1]):
                use = first_use[ancestors[link]]
                while use != unused:
                    if sums[user[use]] == 0:
                        found[end] = user[use]
                        end += 1
                    sums[user[use]] += worth[use]
                    use = next_use[use]
            for link in range(starts[label], end):
                scores[link] = sums[found[link]]
                sums[found[link]] = 0
            starts[label + 1] = end
    return np.asarray(starts), np.array(found[:end]), np.array(scores[:end])


def best_scores(
    const int64_t[::1] region_starts, const int32_t[::1] labels, const double[::1] amounts,
    const int64_t[::1] word_starts, const int32_t[::1] words, const double[::1] scores,
    Py_ssize_t vocabulary,
):
    """For each region (regions,), the most that one word earns: the sum of amount times score over its labels.

    A region's row holds labels and their amounts. A label's row holds words and their scores.
    """
    cdef double[::1] best = np.zeros(region_starts.shape[0] - 1)
    cdef double[::1] sums = np.zeros(vocabulary)
    cdef int64_t region, term, link
    with nogil:
        for region in range(best.shape[0]):
            for term in range(region_starts[region], region_starts[region + 1]):
                for link in range(word_starts[labels[term]], word_starts[labels[term] + 1]):
                    sums[words[link]] += amounts[term] * scores[link]
            for term in range(region_starts[region], region_starts[region + 1]):
                for link in range(word_starts[labels[term]], word_starts[labels[term] + 1]):
                    best[region] = max(best[region], sums[words[link]])
                    sums[words[link]] = 0
    return np.asarray(best)


def earned_amounts(
    const int64_t[::1] region_starts, const int32_t[::1] labels, const double[::1] amounts,
    const int64_t[::1] word_starts, const int32_t[::1] words,
    const int64_t[::1] said_starts, const int32_t[::1] said, const double[::1] shares,
    Py_ssize_t vocabulary,
):
    """Where a region's own words earn: the region, the position in `words`, and amount times share.

    The first five arguments are as for `best_scores`. `said` has a row of words for each region.
    """
    cdef double[::1] share_of = np.zeros(vocabulary)
    cdef int64_t region, term, link, end = 0, bound = 0
    for region in range(region_starts.shape[0] - 1):
        for term in range(region_starts[region], region_starts[region + 1]):
            bound += min(
                word_starts[labels[term] + 1] - word_starts[labels[term]],
                said_starts[region + 1] - said_starts[region],
            )
    cdef int64_t[::1] regions = np.empty(bound, np.int64)
    cdef int64_t[::1] links = np.empty(bound, np.int64)
    cdef double[::1] earned = np.empty(bound)
    with nogil:
        for region in range(region_starts.shape[0] - 1):
            for link in range(said_starts[region], said_starts[region + 1]):
                share_of[said[link]] += shares[link]
            for term in range(region_starts[region], region_starts[region + 1]):
                for link in range(word_starts[labels[term]], word_starts[labels[term] + 1]):
                    if share_of[words[link]] > 0:
                        regions[end], links[end] = region, link
                        earned[end] = amounts[term] * share_of[words[link]]
                        end += 1
            for link in range(said_starts[region], said_starts[region + 1]):
                share_of[said[link]] = 0
    return np.array(regions[:end]), np.array(links[:end]), np.array(earned[:end])
