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
        target: [test, test-wheel]
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # pip clones this checkout, and git cannot serve it a shallow one
      - run: git config --global --add safe.directory '*'
      - run: make ${{ matrix.target }}
      - if: matrix.target == 'test-wheel'
        uses: actions/upload-artifact@v4
        with:
          name: wheels
          path: dist/*.whl
