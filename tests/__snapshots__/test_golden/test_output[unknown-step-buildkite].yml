--- # .buildkite/pipeline.yml
steps:
  - label: build
    key: build
    commands:
      - echo '--- Build'
      - make
      - echo '--- Deploy'
      # TODO(unknown-step): `withMaintenanceWindow` is not a known step, so it was not translated
      # withMaintenanceWindow(minutes: 10) {
      - "echo 'Not translated: Jenkinsfile:5 (unknown-step)' >&2"
      - exit 1
      - ./drain
      # TODO(unknown-step): `rollOut` is not a known step, so it was not translated
      # rollOut service: 'billing', waves: 3
      - "echo 'Not translated: Jenkinsfile:7 (unknown-step)' >&2"
      - exit 1
