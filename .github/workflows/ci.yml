name: CI
on: [push, pull_request]
permissions:
  contents: read

jobs:
  make:
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        target: [test, test-wheel, test-clang, test-arm, sanitize, fuzz FUZZ_SECONDS=60]
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # pip clones this checkout, and git cannot serve it a shallow one
      - run: git config --global --add safe.directory '*'
      - run: make ${{ matrix.target }}

  wheels:
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    steps:
      - uses: actions/checkout@v4
      - run: pipx run 'cibuildwheel>=3,<4' --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.runner }}
          path: dist/*.whl
