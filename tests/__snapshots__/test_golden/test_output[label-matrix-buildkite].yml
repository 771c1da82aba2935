--- # .buildkite/pipeline.yml
env:
  POOL: ${POOL-spot}

steps:
  - label: Compile {{matrix.ARCH}}
    key: compile
    agents:
      queue: '{{matrix.ARCH}}'
      linux: 'true'
    env:
      ARCH: '{{matrix.ARCH}}'
    command: make ARCH=$$ARCH
    matrix:
      setup:
        ARCH: [amd64, arm64]

  - label: Package
    key: package
    depends_on: compile
    agents: {queue: 'pool-${POOL}'}
    command: make package
