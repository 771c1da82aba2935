--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  kernels:
    name: Kernels
    runs-on: [self-hosted, mthreads-gpu]
    container:
      image: registry.example/musa-dev:4.2
      env:
        MUSA_LOG: '1'
        MTHREADS_VISIBLE_DEVICES: all
      options: --user root --runtime mthreads --shm-size 8192m
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Let git use a checkout that another user owns
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE" || true
      - name: Kernels
        run: pytest tests/kernels
