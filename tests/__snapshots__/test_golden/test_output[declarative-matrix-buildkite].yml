--- # .buildkite/pipeline.yml
steps:
  - label: Test {{matrix.COMPILER}} {{matrix.SANITIZER}}
    key: test
    env:
      COMPILER: '{{matrix.COMPILER}}'
      SANITIZER: '{{matrix.SANITIZER}}'
    commands:
      - echo '--- Build'
      - make CC=$$COMPILER SANITIZE=$$SANITIZER
      - echo '--- Check'
      - make check
    matrix:
      setup:
        COMPILER: [gcc, clang]
        SANITIZER: [none, address, memory]
      adjustments:
        - {with: {COMPILER: gcc, SANITIZER: memory}, skip: true}
