name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container: debian:12 # its Python is 3.11, which bpy needs
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
      - name: Set Up, with the real downloads
        run: .venv/bin/python -m pytest -m slow tests/addon/test_installation.py

  desktop:
    name: ${{ matrix.system }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: windows, runner: windows-latest, python: .venv/Scripts/python }
          - { system: macos, runner: macos-latest, python: .venv/bin/python }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      RIGMATE_DEVICE: cpu # the tests expect the CPU's numbers, and a Mac runner offers a virtual GPU
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python scripts/run.py test
      - name: Set Up, with the real downloads
        run: ${{ matrix.python }} -m pytest -m slow tests/addon/test_installation.py
