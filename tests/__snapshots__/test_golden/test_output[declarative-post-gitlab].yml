--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

variables:
  WORKSPACE_TMP: $CI_PROJECT_DIR.tmp/$CI_JOB_ID
  GIT_DEPTH: '0'

default:
  before_script:
    - |
      load_var() { if [ -f "$2" ]; then _value=$(cat "$2" && echo .) && eval "$1=\${_value%.}" && rm "$2"; fi; }
      junit_has() {
        (shift; find "$@" -exec cat {} + 2>/dev/null || :) | LC_ALL=C awk -v RS='<' -v tags="$1" '
          /^!\[CDATA/, /]]>/ { next }; /^!--/, /-->/ { next }; $0 ~ "^(" tags ")[ \t\r\n/>]" { n++ }
          END { if (!n) { print "No " tags " in the test reports"; exit 1 } }'
      }
    - mkdir -p "$WORKSPACE_TMP"
  after_script:
    - rm -rf "$WORKSPACE_TMP"

build:
  tags: [linux]
  timeout: 24h
  script:
    - error=
    - |
      set +e; (set -e
        echo '==> Test'
        error_2=
        timeout 30m make test || error_2=true
        junit_has testcase reports/*.xml
        if junit_has 'failure|error' reports/*.xml; then tests_failed=true; fi
        printf %s "$tests_failed" >"$WORKSPACE_TMP/tests_failed.1"
        [ -z "$error_2" ]
        echo '==> Package'
        timeout 30m make dist
        if [ -z "$tests_failed" ]; then ls dist/*.tar.gz; fi
        if [ -n "$tests_failed" ]; then timeout 30m make list-failed-tests; fi
      ); [ $? = 0 ] || error=true; set -e
    - load_var tests_failed "$WORKSPACE_TMP/tests_failed.1"
    - |
      if [ -n "$error" ]; then
        timeout 30m make dump-logs || error=true
      fi
    - timeout 30m make stop-servers
    - '[ -z "$error" ]'
    - |
      if [ -n "$tests_failed" ]; then
        echo 'Some tests failed' >&2
        exit 1
      fi
  artifacts:
    when: always
    paths: [dist/*.tar.gz]
    expire_in: 14 days
    reports:
      junit: [reports/*.xml]
