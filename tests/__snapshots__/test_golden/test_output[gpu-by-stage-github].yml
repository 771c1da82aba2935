--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  cpu-tests:
    name: CPU tests
    runs-on: ubuntu-latest
    steps:
      - &checkout
        uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: CPU tests
        run: make test-cpu

  gpu-tests:
    name: GPU tests
    runs-on: [self-hosted, t4]
    steps:
      - *checkout
      - name: GPU tests
        run: make test-gpu
