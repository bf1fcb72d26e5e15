# Builds what a release consists of. One abi3 wheel a platform serves CPython 3.14 and later.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Gather the licences of the crates
        shell: bash
        run: |
          cargo install --locked cargo-bundle-licenses --version '^5'
          cargo bundle-licenses --format yaml --output LICENSE-CRATES.yml
      - name: Add that of mimalloc, which lies in a subfolder of its crate
        if: runner.os == 'Linux'
        run: cp ~/.cargo/registry/src/*/libmimalloc-sys-*/mimalloc/LICENSE LICENSE-MIMALLOC
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: "2_28"
      - name: Install the wheel and run the demo
        shell: bash
        run: |
          python -m pip install "$(echo dist/*.whl)[cli]"
          python -m fastig demo
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Install the sdist and run the demo
        run: |
          python -m pip install "$(echo dist/*.tar.gz)[cli]"
          python -m fastig demo
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist
          if-no-files-found: error
