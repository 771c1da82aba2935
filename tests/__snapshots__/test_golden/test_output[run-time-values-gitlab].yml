--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [build, announce]

variables:
  WORKSPACE_TMP: $CI_PROJECT_DIR.tmp/$CI_JOB_ID

default:
  before_script:
    - |
      trim() { set -- "${1#"${1%%[![:cntrl:] ]*}"}"; printf %s "${1%"${1##*[![:cntrl:] ]}"}"; }
      contains() { case $1 in *"$2"*) ;; *) false ;; esac; }
    - mkdir -p .handover "$WORKSPACE_TMP" && mv .handover "$WORKSPACE_TMP"
  after_script:
    - mv "$WORKSPACE_TMP/.handover" .
    - rm -rf "$WORKSPACE_TMP"

build:
  stage: build
  tags: [builder]
  timeout: 24h
  variables:
    GIT_DEPTH: '0'
  script:
    - version_value=$(git describe --tags)
    - version_value=$(trim "$version_value")
    - printf %s "$version_value" >"$WORKSPACE_TMP/.handover/build.version_value"
    - status=0
    - make --question || status=$?
    - if [ "$status" != 0 ]; then make VERSION=$version_value; fi
    - "if [ -e warnings.txt ]; then echo 'WARNING: the build is UNSTABLE: The compiler warned'; fi"
  artifacts:
    when: always
    paths: [.handover/build.version_value]

announce:
  stage: announce
  tags: [publisher]
  timeout: 24h
  variables:
    GIT_STRATEGY: empty
  script:
    - version_value=$(cat "$WORKSPACE_TMP/.handover/build.version_value" 2>/dev/null || :)
    - if contains "$version_value" -; then exit 0; fi
    - announce "$version_value" --build "$CI_PIPELINE_IID"
