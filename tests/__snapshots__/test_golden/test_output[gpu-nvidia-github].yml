--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  lint:
    name: Lint
    runs-on: [self-hosted, linux, not-gpu]
    steps:
      - &checkout
        uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: make lint

  train:
    name: Train
    needs: lint
    runs-on: [self-hosted, linux, a100]
    container:
      image: nvcr.io/nvidia/pytorch:25.06-py3
      env:
        NCCL_DEBUG: WARN
      volumes:
        - /datasets:/datasets:ro
      options: --gpus 2 --shm-size 16g --ipc host --ulimit memlock=-1
    steps:
      - *checkout
      - name: Let git use a checkout that another user owns
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE" || true
      - run: torchrun --nproc-per-node 2 train.py

  serve:
    name: Serve
    needs: train
    runs-on: [self-hosted, docker, gpu]
    steps:
      - *checkout
      - run: docker run --rm --runtime=nvidia example/server:edge --self-test
