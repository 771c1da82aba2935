--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  provision:
    name: Provision
    runs-on: [self-hosted, cloud]
    steps:
      - run: cluster up

  test:
    name: Test
    needs: provision
    runs-on: [self-hosted, tester]
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: make end-to-end

  on-failure:
    needs: test
    if: always() && needs.test.result != 'success'
    runs-on: [self-hosted, cloud]
    steps:
      - run: cluster logs

  cleanup:
    needs: [test, on-failure]
    if: always()
    runs-on: [self-hosted, cloud]
    steps:
      - run: cluster down
