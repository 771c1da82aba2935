--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  go:
    name: Go
    runs-on: ubuntu-latest
    steps:
      - &checkout
        uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/cache@v5
        with:
          path: |
            ~/go/pkg/mod
            ~/.cache/go-build
          key: go-${{ runner.os }}-${{ github.job }}-${{ hashFiles('go.mod') }}
          restore-keys: go-${{ runner.os }}-${{ github.job }}-
      - run: go test ./...

  cargo:
    name: Cargo
    needs: go
    runs-on: ubuntu-latest
    steps:
      - *checkout
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cargo/registry
            ~/.cargo/git/db
            ~/.cache/sccache
          key: cargo-sccache-${{ runner.os }}-${{ github.job }}-${{ github.sha }}
          restore-keys: cargo-sccache-${{ runner.os }}-${{ github.job }}-
      - run: RUSTC_WRAPPER=sccache cargo test

  bundler:
    name: Bundler
    needs: cargo
    runs-on: ubuntu-latest
    env:
      BUNDLE_GLOBAL_GEM_CACHE: 'true'
    steps:
      - *checkout
      - uses: actions/cache@v5
        with:
          path: ~/.bundle/cache
          key: bundler-${{ runner.os }}-${{ github.job }}-${{ hashFiles('Gemfile.lock') }}
          restore-keys: bundler-${{ runner.os }}-${{ github.job }}-
      - run: bundle install

  c:
    name: C
    needs: bundler
    runs-on: ubuntu-latest
    steps:
      - *checkout
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cache/ccache
            ~/.ccache
          key: ccache-${{ runner.os }}-${{ github.job }}-${{ github.sha }}
          restore-keys: ccache-${{ runner.os }}-${{ github.job }}-
      - run: make CC="ccache gcc"
