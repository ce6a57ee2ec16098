name: Wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    name: wheel on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal
          scripts/build
        env:
          PYTHON: python
          RUSTUP_TOOLCHAIN: stable
      - name: Smoke-test on the oldest Python
        run: |
          python -m pip install dist/*.whl
          python scripts/smoke_test.py
      - uses: actions/setup-python@v6
        with:
          python-version: "3.x"
      - name: Smoke-test on the newest Python
        run: |
          python -m pip install dist/*.whl
          python scripts/smoke_test.py
      - uses: actions/upload-artifact@v5
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Build
        run: pipx run maturin sdist --out dist
      - name: Smoke-test
        run: |
          python -m pip install dist/*.tar.gz
          python scripts/smoke_test.py
      - uses: actions/upload-artifact@v5
        with:
          name: source
          path: dist/*.tar.gz
