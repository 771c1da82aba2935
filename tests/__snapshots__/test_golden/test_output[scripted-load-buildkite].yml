--- # .buildkite/pipeline.yml
steps:
  - label: build
    key: build
    commands:
      - echo '--- Compile'
      - make all
      - echo '--- Install'
      - make install PREFIX=out
