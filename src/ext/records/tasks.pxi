# Work that can wait to be done together. Part of masks.pyx.

cdef extern from "Python.h":
    void *PyEval_SaveThread()
    void PyEval_RestoreThread(void *state)


cdef inline void *_release_gil(int64_t steps) noexcept:
    """Less work than this is done sooner than the GIL is handed to another thread and back."""
    return PyEval_SaveThread() if steps > 8192 else NULL


cdef inline void _take_gil(void *state) noexcept:
    if state:
        PyEval_RestoreThread(state)


cdef class Task:
    """Work that is done when its outcome is first asked for, or with others by `run_together`. For one thread."""

    cdef int64_t steps
    cdef bint has_run

    cdef void work(self) noexcept nogil:
        pass

    cdef inline void run(self) noexcept nogil:
        if not self.has_run:
            self.work()
            self.has_run = True

    cdef void finish(self) noexcept:
        cdef void *state = _release_gil(0 if self.has_run else self.steps)
        self.run()
        _take_gil(state)


def run_together(tuple tasks not None):
    """Hands over the GIL once for them all, where threads would otherwise queue for it after each."""
    cdef PyObject **items = PySequence_Fast_ITEMS(tasks)
    cdef Py_ssize_t count = len(tasks)
    cdef int64_t steps = 0
    for task in tasks:
        steps += (<Task?>task).steps
    cdef void *state = _release_gil(steps)
    _run_each(items, count)
    _take_gil(state)


cdef void _run_each(PyObject **tasks, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        (<Task>tasks[i]).run()
