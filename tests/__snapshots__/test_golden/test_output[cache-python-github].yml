--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  pip:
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
            ~/.cache/pip
            ~/.cache/huggingface/hub
            ~/.cache/torch
          key: pip-huggingface-torch-${{ runner.os }}-${{ github.job }}-${{ hashFiles('requirements.txt') }}
          restore-keys: pip-huggingface-torch-${{ runner.os }}-${{ github.job }}-
      - run: pip install -r requirements.txt && python evaluate.py

  uv:
    needs: pip
    runs-on: ubuntu-latest
    steps:
      - *checkout
      - uses: actions/cache@v5
        with:
          path: ~/.cache/uv
          key: uv-${{ runner.os }}-${{ github.job }}-${{ hashFiles('service/uv.lock') }}
          restore-keys: uv-${{ runner.os }}-${{ github.job }}-
      - working-directory: service
        run: uv run pytest

  conda:
    needs: uv
    runs-on: ubuntu-latest
    env:
      CONDA_PKGS_DIRS: ~/.conda/pkgs
    steps:
      - *checkout
      - uses: actions/cache@v5
        with:
          path: |
            ~/.conda/pkgs/*.conda
            ~/.conda/pkgs/*.tar.bz2
          key: conda-${{ runner.os }}-${{ github.job }}-${{ hashFiles('environment.yml') }}
          restore-keys: conda-${{ runner.os }}-${{ github.job }}-
      - run: conda env create -f environment.yml
