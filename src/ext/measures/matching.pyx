"""COCO's matching and pooling, for a whole run at once. Bit t of a set of thresholds stands for threshold t."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t


def rank(const int32_t[::1] images, const int32_t[::1] groups, int64_t image_count, int32_t[::1] ranks):
    """Fills in how many before each have its image and its group. A group's items stand together."""
    cdef int32_t[::1] seen = np.zeros(image_count, np.int32), last_group = np.zeros(image_count, np.int32)
    cdef int64_t i
    with nogil:
        for i in range(images.shape[0]):
            ranks[i] = seen[images[i]] if last_group[images[i]] == groups[i] else 0
            seen[images[i]], last_group[images[i]] = ranks[i] + 1, groups[i]


def reach(const double[::1] ious, const double[::1] thresholds, uint16_t[::1] reached):
    """Fills in the thresholds, which rise, that each IoU reaches."""
    cdef int64_t pair, level, count
    with nogil:
        for pair in range(ious.shape[0]):
            count = 0
            for level in range(thresholds.shape[0]):
                count += ious[pair] >= thresholds[level]
            reached[pair] = (1 << count) - 1


def candidates(
    const int32_t[::1] predictions, const int32_t[::1] truths, const int32_t[::1] places,
    const int32_t[::1] classes, const int32_t[::1] true_classes,
):
    """The positions of the pairs of one class whose prediction has a place."""
    found = np.empty(predictions.shape[0], np.int64)
    cdef int64_t[::1] kept = found
    cdef int64_t size = 0, pair
    with nogil:
        for pair in range(predictions.shape[0]):
            kept[size] = pair
            size += (places[predictions[pair]] >= 0) & (classes[predictions[pair]] == true_classes[truths[pair]])
    return found[:size]


def match(
    const int32_t[::1] predictions, const int32_t[::1] truths, const double[::1] ious, const uint16_t[::1] reached,
    const int32_t[::1] truth_ranks, const uint8_t[::1] ignored, const uint8_t[::1] crowd,
    uint16_t[::1] hits, uint16_t[::1] excused,
):
    """Marks the thresholds at which each prediction takes a truth that counts, and those of an ignored one.

    The first four arrays list the pairs that may match. Predictions that compete for a truth stand in the
    order in which they choose. Of truths with one IoU, that of the higher rank is taken.
    """
    cdef uint16_t[::1] taken = np.zeros(ignored.shape[0], np.uint16)
    cdef int64_t first = 0, end = 0, pair, best
    cdef int32_t truth, rival
    cdef uint16_t unsettled, won
    with nogil:
        while first < predictions.shape[0]:
            unsettled = 0
            while end < predictions.shape[0] and predictions[end] == predictions[first]:
                unsettled |= reached[end] & ~taken[truths[end]]
                end += 1
            # The best pair that is still free at some threshold wins all those at which it is.
            while unsettled:
                best = rival = -1
                for pair in range(first, end):
                    truth = truths[pair]
                    if not reached[pair] & ~taken[truth] & unsettled:
                        continue
                    if best < 0 or ignored[truth] < ignored[rival] or ignored[truth] == ignored[rival] and (
                        ious[pair] > ious[best] or ious[pair] == ious[best] and truth_ranks[truth] > truth_ranks[rival]
                    ):
                        best, rival = pair, truth
                won = reached[best] & ~taken[rival] & unsettled
                unsettled ^= won
                if not crowd[rival]:
                    taken[rival] |= won
                if ignored[rival]:
                    excused[predictions[first]] |= won
                else:
                    hits[predictions[first]] |= won
            first = end


cdef struct Mark:
    int32_t seen  # the class's predictions up to this one
    uint16_t hits, excused


cdef inline int64_t _hits_needed(double recall, int64_t truths) noexcept nogil:
    """By the comparison that pycocotools makes, as `recall * truths` may round the other way."""
    cdef int64_t needed = max(<int64_t>(recall * truths) - 1, 1)
    while <double>needed / truths < recall:
        needed += 1
    return needed


cdef double _read_curve(
    const Mark *marks, int64_t size, int level, const int64_t *needed, int64_t points, double *precision, double *curve
) noexcept nogil:
    """Returns the curve's mean."""
    cdef int64_t found = 0, excused = 0, i, point
    cdef double best = 0, total = 0
    for i in range(size):
        excused += marks[i].excused >> level & 1
        # A miss is overwritten by the next hit, which spares a branch.
        precision[found + 1] = marks[i].seen - excused
        found += marks[i].hits >> level & 1
    for i in range(found, 0, -1):
        best = max(best, i / precision[i])
        precision[i] = best
    for point in range(points):
        curve[point] = precision[needed[point]] if needed[point] <= found else 0
        total += curve[point]
    return total / points


def pool(
    const int64_t[::1] class_starts, const int32_t[::1] images, const uint16_t[::1] hits,
    const uint16_t[::1] excused, const uint8_t[::1] chosen, const int64_t[::1] truths, const double[::1] recalls,
    double[:, ::1] averages, double[:, :, ::1] curves,
):
    """Fills AP by class and threshold over the `chosen` images and, unless None, the precision at each recall.

    The predictions are listed by class, and then by falling score. A class without truths is passed over.
    """
    cdef int64_t longest = np.diff(class_starts).max(initial=0) + 2, points = recalls.shape[0]
    cdef int64_t[::1] mark_room = np.empty(longest, np.int64), needed = np.empty(points, np.int64)
    cdef double[::1] precision = np.empty(longest), spare = np.empty(points)
    cdef double *curve = &spare[0]
    cdef bint has_curves = curves is not None
    cdef Mark *marks = <Mark *>&mark_room[0]
    cdef int64_t number, i, size, level
    cdef int32_t seen, counts
    with nogil:
        for number in range(truths.shape[0]):
            if not truths[number]:
                continue
            size = seen = 0
            for i in range(class_starts[number], class_starts[number + 1]):
                counts = chosen[images[i]]
                seen += counts
                marks[size] = Mark(seen, hits[i], excused[i])
                size += counts & (hits[i] | excused[i] != 0)
            for i in range(points):
                needed[i] = _hits_needed(recalls[i], truths[number])
            for level in range(averages.shape[1]):
                if has_curves:
                    curve = &curves[number, level, 0]
                averages[number, level] = _read_curve(marks, size, level, &needed[0], points, &precision[0], curve)
