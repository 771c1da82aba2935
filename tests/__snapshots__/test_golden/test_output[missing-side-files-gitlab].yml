--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

variables:
  GIT_DEPTH: '0'

build:
  timeout: 24h
  script:
    # TODO(missing-file): `ci/pod.yaml` is not in the repository
    # readTrusted('ci/pod.yaml')
    - "echo 'Not translated: Jenkinsfile:3 (missing-file)' >&2"
    - exit 1
    # TODO(missing-file): `ci/tasks.groovy` is not in the repository, so the code that it holds is not translated
    # load 'ci/tasks.groovy'
    - "echo 'Not translated: Jenkinsfile:6 (missing-file)' >&2"
    - exit 1
    - echo '==> Build'
    - make
    - echo '==> Test'
    # TODO(missing-file): `ci/tasks.groovy` is not in the repository, so the code that it holds is not translated
    # tasks.test()
    - "echo 'Not translated: Jenkinsfile:6 (missing-file)' >&2"
    - exit 1
