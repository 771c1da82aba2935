--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  test:
    name: Test
    strategy:
      fail-fast: false
      matrix:
        COMPILER: [gcc, clang]
        SANITIZER: [none, address, memory]
        exclude:
          - {COMPILER: gcc, SANITIZER: memory}
    runs-on: ubuntu-latest
    env:
      COMPILER: ${{ matrix.COMPILER }}
      SANITIZER: ${{ matrix.SANITIZER }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Build
        run: make CC=$COMPILER SANITIZE=$SANITIZER
      - name: Check
        run: make check
