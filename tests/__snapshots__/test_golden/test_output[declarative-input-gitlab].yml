--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [build, approve-deploy, deploy]

variables:
  WORKSPACE_TMP: $CI_PROJECT_DIR.tmp/$CI_JOB_ID
  GIT_DEPTH: '0'

default:
  before_script:
    - |
      stash() (
        _files=$(shift; find "$@" ! -type d | grep -Ev '(^|/)\.git(ignore|attributes|modules)?(/|$)' || :)
        : "${_files:?no file matches}"
        mkdir -p "$(dirname "$1")" && printf '%s\n' "$_files" | tar -cf - -T - >"$1"
      )
    - mkdir -p .handover "$WORKSPACE_TMP" && mv .handover "$WORKSPACE_TMP"
  after_script:
    - mv "$WORKSPACE_TMP/.handover" .
    - rm -rf "$WORKSPACE_TMP"

build:
  stage: build
  timeout: 24h
  script:
    - make site
    - stash "$WORKSPACE_TMP/.handover/site.tar" public/
  artifacts:
    when: always
    paths: [.handover/site.tar]
    access: developer

approve-deploy:
  stage: approve-deploy
  dependencies: []
  rules:
    - if: $CI_MERGE_REQUEST_IID == null && $CI_COMMIT_REF_NAME =~ /^main$/i
      when: manual
  manual_confirmation: Deploy the site?
  allow_failure: false
  environment: approve-deploy
  variables:
    GIT_STRATEGY: empty
    SLOT: blue
  script:
    # TODO(gate-submitter): only release-team may approve this on Jenkins, but any developer could play `approve-deploy`
    - "echo 'Not translated: Jenkinsfile:17 (gate-submitter)' >&2"
    - exit 1
    - echo Approved
    - slot_value=$SLOT
    - printf %s "$slot_value" >"$WORKSPACE_TMP/.handover/approve-deploy.slot_value"
  artifacts:
    when: always
    paths: [.handover/approve-deploy.slot_value]

deploy:
  stage: deploy
  rules:
    - if: $CI_MERGE_REQUEST_IID == null && $CI_COMMIT_REF_NAME =~ /^main$/i
  tags: [deploy]
  timeout: 24h
  script:
    - slot_value=$(cat "$WORKSPACE_TMP/.handover/approve-deploy.slot_value" 2>/dev/null || :; echo .) && slot_value=${slot_value%.}
    - export SLOT="$slot_value"
    - tar -xpf - <"$WORKSPACE_TMP/.handover/site.tar"
    - ./deploy public $SLOT
