--- # .buildkite/pipeline.yml
steps:
  - label: Lint
    key: lint
    agents:
      queue: not-gpu
      linux: 'true'
    command: make lint

  - label: Train
    key: train
    depends_on: lint
    agents:
      queue: a100
      linux: 'true'
    env:
      NCCL_DEBUG: WARN
    plugins:
      - docker#v5.13.0:
          image: nvcr.io/nvidia/pytorch:25.06-py3
          gpus: '2'
          shm-size: 16g
          ipc: host
          ulimits: [memlock=-1]
          volumes: ['/datasets:/datasets:ro']
          propagate-uid-gid: true
          environment: [NCCL_DEBUG]
    command: torchrun --nproc-per-node 2 train.py

  - label: Serve
    key: serve
    depends_on: train
    agents:
      queue: gpu
      docker: 'true'
    command: docker run --rm --runtime=nvidia example/server:edge --self-test
