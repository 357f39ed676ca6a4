# Hosted runners have no copy of the real data sets, so the tests that need them are skipped here.
# .ci/run runs everything.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

env:
  OMP_NUM_THREADS: 1
  OPENBLAS_NUM_THREADS: 1

jobs:
  core:
    name: Python ${{ matrix.python }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: pip install ".[test]"
      - run: pytest

  frameworks:
    name: Lint, types, training frameworks and the speed guard
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install libdeflate, and the libraries that mmengine's OpenCV loads
        run: sudo apt-get update && sudo apt-get install -y libdeflate-dev libgl1 libglib2.0-0
      - name: Install locsem, with torch for the CPU
        run: |
          pip install uv
          uv pip install --system --compile-bytecode --torch-backend cpu \
            torch==2.13.0 ".[test-frameworks,deep]" mypy ruff
      - run: ruff check . && ruff format --check .
      - run: mypy
      - run: pytest
      - run: pytest bench/guard
