"""Benchmarks time locsem and its peers in turns, in one process, and report ratios."""

import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[variable] = "1"

import time  # noqa: E402

import pytest  # noqa: E402
from support import shared_data  # noqa: E402

from locsem._ext import cpu, png  # noqa: E402

_lines = []


@pytest.fixture(scope="session")
def data():
    return shared_data()


@pytest.fixture
def report(request):
    """Adds a line to the figures that are printed at the end."""
    return lambda text: _lines.append(f"{request.node.name}: {text}")


@pytest.fixture
def race(benchmark, report):
    """`race(ours, {"peer": function})` gives each peer's best time divided by ours.

    The default clock is the process's CPU time, which other programs disturb least.
    """

    def run(ours, peers, *, rounds=7, clock=time.process_time):
        best = {}

        def timed(name, function):
            start = clock()
            function()
            best[name] = min(best.get(name, float("inf")), clock() - start)

        def run_peers():
            for name, function in peers.items():
                timed(name, function)

        benchmark.pedantic(lambda: timed("locsem", ours), setup=run_peers, rounds=rounds)
        ratios = {name: best[name] / best["locsem"] for name in peers}
        benchmark.extra_info.update(ratios)
        beside = (f"{name} {best[name] * 1e3:.2f} ms ({ratios[name]:.2f}x)" for name in peers)
        report("; ".join([f"locsem {best['locsem'] * 1e3:.2f} ms", *beside]))
        return ratios

    return run


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("figures")
    terminalreporter.line(f"vector level: {cpu.active_name()}; PNG files inflated by {png.INFLATER}")
    for line in _lines:
        terminalreporter.line(line)
