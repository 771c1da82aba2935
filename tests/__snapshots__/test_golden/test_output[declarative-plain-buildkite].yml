--- # .buildkite/pipeline.yml
steps:
  # Builds and tests the calculator.
  - label: build
    key: build
    env:
      BUILD_TYPE: Release
    commands:
      - echo '--- Build'
      - make all
      - echo '--- Test'
      # The slow tests run at night.
      - mkdir -p tests
      - cd tests
      - ./run --quick
