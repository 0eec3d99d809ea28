name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      # `make test` installs Jest, Vitest and Mocha with its npm.
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      # And PostgreSQL and pgvector with this. The runner has Chrome, Go and Rust already.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
