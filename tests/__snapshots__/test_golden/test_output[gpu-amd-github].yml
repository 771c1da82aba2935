--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  build:
    runs-on: [self-hosted, rocm, gfx90a]
    container:
      image: rocm/dev-ubuntu-24.04:6.4
      options: --device /dev/kfd --device /dev/dri --group-add video --cap-add SYS_PTRACE
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Let git use a checkout that another user owns
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE" || true
      - name: Build
        run: cmake -B build && cmake --build build
      - name: Test
        run: ctest --test-dir build
