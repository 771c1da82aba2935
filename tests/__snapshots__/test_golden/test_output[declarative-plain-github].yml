--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

env:
  BUILD_TYPE: Release

jobs:
  # Builds and tests the calculator.
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Build
        run: make all
      # The slow tests run at night.
      - name: Test
        run: |
          mkdir -p tests
          cd tests
          ./run --quick
