--- # .github/workflows/ci.yml
name: CI

on:
  push:
  pull_request:
  workflow_dispatch:
    inputs:
      POOL:
        description: Where to package
        type: choice
        options: [spot, reserved]
        default: spot

permissions:
  contents: read

env:
  POOL: ${{ inputs.POOL || 'spot' }}

jobs:
  compile:
    name: Compile
    strategy:
      fail-fast: false
      matrix:
        ARCH: [amd64, arm64]
    runs-on: [self-hosted, linux, '${{ matrix.ARCH }}']
    env:
      ARCH: ${{ matrix.ARCH }}
    steps:
      - &checkout
        uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Compile
        run: make ARCH=$ARCH

  package:
    name: Package
    needs: compile
    runs-on: [self-hosted, "pool-${{ inputs.POOL || 'spot' }}"]
    steps:
      - *checkout
      - run: make package
