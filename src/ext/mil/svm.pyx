"""The SVM solver. It keeps its multipliers and kernel rows, so each solution starts from the last."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.pycapsule cimport PyCapsule_GetName, PyCapsule_GetPointer
from libc.stdint cimport int64_t

import numpy as np
from scipy import LowLevelCallable
from scipy.linalg import cython_blas

from locsem._ext import cpu


cdef extern from "svm.h" nogil:
    enum:
        KERNEL_GAUSSIAN, KERNEL_LINEAR, KERNEL_PRECOMPUTED
        SVM_CONVERGED, SVM_INTERRUPTED, SVM_NO_MEMORY

    ctypedef struct Interrupt:
        int (*check)(void *) noexcept nogil
        void *context
        double next_check
        int stopped

    ctypedef struct Blas:
        void *sgemm
        void *dgemm
        void *dgemv

    ctypedef struct Kernel:
        Blas blas
        int kind, level, instances, features
        const double *x
        float gamma
        float *cache
        size_t cache_floats

    ctypedef struct Problem:
        const double *y
        const double *cap
        const double *diagonal
        double tolerance, bias
        int64_t limit, steps
        double *beta
        double *sums
        int stale, shrinks

    int kernel_open(Kernel *k)
    void kernel_close(Kernel *k)
    int svm_solve(Kernel *k, Problem *p, Interrupt *interrupt)
    int padded(int count)
    size_t row_floats(int count)


_KINDS = {"rbf": KERNEL_GAUSSIAN, "linear": KERNEL_LINEAR, "precomputed": KERNEL_PRECOMPUTED}


cdef void *_blas_function(str name) except NULL:
    """Found at import, so that the build needs no SciPy."""
    routine = LowLevelCallable.from_cython(cython_blas, name)
    if "char *, int *, int *," not in routine.signature:
        raise ImportError(f"SciPy's {name} is {routine.signature}; install a SciPy whose BLAS takes 32-bit integers")
    return PyCapsule_GetPointer(routine.function, PyCapsule_GetName(routine.function))


cdef Blas _blas = Blas(_blas_function("sgemm"), _blas_function("dgemm"), _blas_function("dgemv"))


cdef int _signalled(void *raised) noexcept with gil:
    try:
        PyErr_CheckSignals()
    except BaseException as error:
        (<list>raised).append(error)
        return 1
    return 0


cdef _aligned(size_t count, dtype):
    """Starts on a cache line. NumPy asks for huge pages, and pages that stay untouched cost nothing."""
    room = np.empty(count + 16, dtype)
    skip = -room.ctypes.data % 64 // room.itemsize
    return room[skip : skip + count]


cdef class Solver:
    """`x` is (instances, features), or the (instances, instances) matrix of a precomputed kernel.

    Cached rows are squared distances, so they outlive `set_gamma`. One thread at a time may use a solver.
    """

    cdef Kernel kernel
    cdef Problem problem
    cdef const double[:, ::1] x
    cdef float[::1] cache
    cdef double[::1] beta, sums

    def __cinit__(self, const double[:, ::1] x, str kind, size_t cache_bytes):
        cdef size_t count = x.shape[0], row = row_floats(count)
        if not (count and x.shape[1]) or (kind == "precomputed" and x.shape[0] != x.shape[1]):
            raise ValueError("x is empty, or is a precomputed kernel that is not square")
        self.x = x
        self.kernel.cache_floats = max(row, min(count * row, cache_bytes // 4)) if kind == "rbf" else row
        self.cache = _aligned(self.kernel.cache_floats, np.float32)
        self.beta = np.zeros(count)
        self.sums = _aligned(padded(count), np.float64)
        self.kernel.blas = _blas
        self.kernel.kind = _KINDS[kind]
        self.kernel.level = cpu.active_level()
        self.kernel.instances, self.kernel.features = count, x.shape[1]
        self.kernel.x = &x[0, 0]
        self.kernel.gamma = 1
        self.kernel.cache = &self.cache[0]
        self.problem.beta, self.problem.sums, self.problem.stale = &self.beta[0], &self.sums[0], True
        cdef bint opened
        with nogil:
            opened = kernel_open(&self.kernel)
        if not opened:
            raise MemoryError

    def __dealloc__(self):
        kernel_close(&self.kernel)

    def set_gamma(self, float gamma):
        if gamma != self.kernel.gamma:
            self.kernel.gamma = gamma
            self.problem.stale = True

    def solve(self, const double[::1] y, const double[::1] cap, const double[::1] diagonal,
              double tolerance, int64_t limit):
        """Takes a sign, a cap on the multiplier and a term on the kernel's diagonal for each instance.

        Gives the signed multipliers, the bias, each instance's score without the diagonal term, the number
        of steps, and whether they reached the tolerance.
        """
        cdef int count = self.kernel.instances, status
        if not y.shape[0] == cap.shape[0] == diagonal.shape[0] == count:
            raise ValueError("y, cap and diagonal need one value for each instance")
        raised = []
        cdef Interrupt interrupt = Interrupt(_signalled, <void *>raised, 0, 0)
        self.problem.y, self.problem.cap, self.problem.diagonal = &y[0], &cap[0], &diagonal[0]
        self.problem.tolerance, self.problem.limit = tolerance, limit
        with nogil:
            status = svm_solve(&self.kernel, &self.problem, &interrupt)
        if status == SVM_INTERRUPTED:
            raise raised[0]
        if status == SVM_NO_MEMORY:
            raise MemoryError
        scores = np.asarray(self.sums[:count]) + self.problem.bias
        return np.array(self.beta), self.problem.bias, scores, self.problem.steps, status == SVM_CONVERGED

    @property
    def shrinks(self):
        """How often the last solution set instances aside."""
        return self.problem.shrinks
