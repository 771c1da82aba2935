--- # .buildkite/pipeline.yml
steps:
  - label: build
    key: build
    agents: {queue: kubernetes}
    plugins:
      - kubernetes: {}
    commands:
      # TODO(missing-file): `ci/pod.yaml` is not in the repository
      # readTrusted('ci/pod.yaml')
      - "echo 'Not translated: Jenkinsfile:3 (missing-file)' >&2"
      - exit 1
      # TODO(missing-file): `ci/tasks.groovy` is not in the repository, so the code that it holds is not translated
      # load 'ci/tasks.groovy'
      - "echo 'Not translated: Jenkinsfile:6 (missing-file)' >&2"
      - exit 1
      - echo '--- Build'
      - make
      - echo '--- Test'
      # TODO(missing-file): `ci/tasks.groovy` is not in the repository, so the code that it holds is not translated
      # tasks.test()
      - "echo 'Not translated: Jenkinsfile:6 (missing-file)' >&2"
      - exit 1
