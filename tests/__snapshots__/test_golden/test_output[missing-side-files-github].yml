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
      - run: |
          # TODO(missing-file): `ci/pod.yaml` is not in the repository
          # readTrusted('ci/pod.yaml')
          echo 'Not translated: Jenkinsfile:3 (missing-file)' >&2
          exit 1
          # TODO(missing-file): `ci/tasks.groovy` is not in the repository, so the code that it holds is not translated
          # load 'ci/tasks.groovy'
          echo 'Not translated: Jenkinsfile:6 (missing-file)' >&2
          exit 1
      - name: Build
        run: make
      - name: Test
        run: |
          # TODO(missing-file): `ci/tasks.groovy` is not in the repository, so the code that it holds is not translated
          # tasks.test()
          echo 'Not translated: Jenkinsfile:6 (missing-file)' >&2
          exit 1
