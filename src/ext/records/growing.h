/* Arrays that grow. They start as zeros, and their owner frees `items`. */
#ifndef LOCSEM_GROWING_H
#define LOCSEM_GROWING_H

#include <stdbool.h>
#include <stdlib.h>

#define GROWING(type)          \
    struct {                   \
        type *items;           \
        size_t size, capacity; \
    }

/* Makes room for `more` items past the size, and says whether it could. */
#define RESERVE(array, more)                        \
    ((array).size + (more) <= (array).capacity ||   \
     ((array).items = grown((array).items, &(array).capacity, (array).size + (more), sizeof *(array).items), \
      (array).size + (more) <= (array).capacity))

static inline void *grown(void *items, size_t *capacity, size_t needed, size_t item_size) {
    size_t wanted = needed + needed / 2 + 16;
    void *moved = realloc(items, wanted * item_size);
    if (!moved) return items;
    *capacity = wanted;
    return moved;
}

#endif
