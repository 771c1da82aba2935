--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  build:
    name: Build
    runs-on: ubuntu-latest
    container:
      image: registry.example/team/toolchain:7
      credentials:
        username: ${{ secrets.REGISTRY_LOGIN_USR }}
        password: ${{ secrets.REGISTRY_LOGIN_PSW }}
      options: --user root
    environment: {name: secrets, deployment: false}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Let git use a checkout that another user owns
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE" || true
      - name: Build
        run: make
