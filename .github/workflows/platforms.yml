# Installs the engine as the Set-up page does, and forecasts the sample. This workflow has not run yet.
name: platforms

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  sample:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, macos-15-intel, ubuntu-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python tools/try_install.py
      - name: With a Python of uv's own
        run: python tools/try_install.py --no-python
