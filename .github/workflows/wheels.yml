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
        include:
          - { runner: ubuntu-24.04, flags: --zig --compatibility manylinux2014 }
          - { runner: ubuntu-24.04-arm, flags: --zig --compatibility manylinux2014 }
          - { runner: macos-15, flags: "" }
          - { runner: macos-15-intel, flags: "" }
          - { runner: windows-2025, flags: "" }
    name: wheel on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal
          python -m pip install "pip>=25.1"
          python -m pip install --group build
          maturin build --release --locked --strip --out dist ${{ matrix.flags }}
        env:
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
          python-version: "3.11"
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
