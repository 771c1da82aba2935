--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Build
        run: make
      - name: Deploy
        run: |
          # TODO(unknown-step): `withMaintenanceWindow` is not a known step, so it was not translated
          # withMaintenanceWindow(minutes: 10) {
          echo 'Not translated: Jenkinsfile:5 (unknown-step)' >&2
          exit 1
          ./drain
          # TODO(unknown-step): `rollOut` is not a known step, so it was not translated
          # rollOut service: 'billing', waves: 3
          echo 'Not translated: Jenkinsfile:7 (unknown-step)' >&2
          exit 1
