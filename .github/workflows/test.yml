name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run

  installed:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        setup:
          - { python: "3.11", qt: pyqt6 }
          - { python: "3.13", qt: pyside6 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.setup.python }}
      - name: Provide a display and OpenGL
        uses: pyvista/setup-headless-display-action@v4
        with:
          qt: true
      - name: Install from a wheel
        run: |
          python -m pip wheel --no-deps --wheel-dir dist .
          python -m pip install "$(ls dist/*.whl)[test]" "napari[${{ matrix.setup.qt }}]"
      - run: python scripts/check_install.py
      - name: Test
        run: |
          python -m pip install --no-deps --editable .
          python -m pytest --numprocesses=2
