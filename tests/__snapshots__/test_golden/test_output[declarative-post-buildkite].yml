--- # .buildkite/pipeline.yml
steps:
  - label: build
    key: build
    agents: {queue: linux}
    commands:
      - |
        load_var() { if [ -f "$$2" ]; then _value=$$(cat "$$2" && echo .) && eval "$$1=${BACKSLASH:-\}$${_value%.}" && rm "$$2"; fi; }
        junit_has() {
          (shift; find "$$@" -exec cat {} + 2>/dev/null || :) | LC_ALL=C awk -v RS='<' -v tags="$$1" '
            /^!\[CDATA/, /]]>/ { next }; /^!--/, /-->/ { next }; $$0 ~ "^(" tags ")[ \t\r\n/>]" { n++ }
            END { if (!n) { print "No " tags " in the test reports"; exit 1 } }'
        }
      - WORKSPACE_TMP=$$(mktemp -d) && trap 'rm -rf "$$WORKSPACE_TMP"' EXIT
      - error=
      - |
        set +e; (set -e
          echo '--- Test'
          error_2=
          timeout 30m make test || error_2=true
          junit_has testcase reports/*.xml
          if junit_has 'failure|error' reports/*.xml; then tests_failed=true; fi
          printf %s "$$tests_failed" >"$$WORKSPACE_TMP/tests_failed.1"
          [ -z "$$error_2" ]
          echo '--- Package'
          timeout 30m make dist
          if [ -z "$$tests_failed" ]; then ls dist/*.tar.gz; fi
          if [ -n "$$tests_failed" ]; then timeout 30m make list-failed-tests; fi
        ); [ $$? = 0 ] || error=true; set -e
      - load_var tests_failed "$$WORKSPACE_TMP/tests_failed.1"
      - |
        if [ -n "$$error" ]; then
          timeout 30m make dump-logs || error=true
        fi
      - timeout 30m make stop-servers
      - '[ -z "$$error" ]'
      - |
        if [ -n "$$tests_failed" ]; then
          echo 'Some tests failed' >&2
          exit 1
        fi
    artifact_paths: [reports/*.xml, dist/*.tar.gz]

  - label: Test results
    depends_on: [build]
    allow_dependency_failure: true
    soft_fail: true
    plugins:
      - junit-annotate#v2.7.0:
          artifacts: reports/*.xml
          failed-download-exit-code: 0
