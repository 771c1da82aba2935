--- # .buildkite/pipeline.yml
steps:
  - label: CPU tests
    key: cpu-tests
    agents: {queue: cpu}
    command: make test-cpu

  - label: GPU tests
    key: gpu-tests
    agents: {queue: t4}
    command: make test-gpu
