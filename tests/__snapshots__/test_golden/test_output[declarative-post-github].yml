--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  build:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: |
          load_var() { if [ -f "$2" ]; then _value=$(cat "$2" && echo .) && eval "$1=\${_value%.}" && rm "$2"; fi; }
          junit_has() {
            (shift; find "$@" -exec cat {} + 2>/dev/null || :) | LC_ALL=C awk -v RS='<' -v tags="$1" '
              /^!\[CDATA/, /]]>/ { next }; /^!--/, /-->/ { next }; $0 ~ "^(" tags ")[ \t\r\n/>]" { n++ }
              END { if (!n) { print "No " tags " in the test reports"; exit 1 } }'
          }
          find_files() { find "$@" ! -type d 2>/dev/null | grep -Ev '(^|/)\.git(ignore|attributes|modules)?(/|$)' || :; }
          copy_to() {
            mkdir -p "$1" && (shift; find_files "$@") | while IFS= read -r _file; do
              mkdir -p "$1/$(dirname "$_file")" && cp -Pp "$_file" "$1/$_file" || exit
            done
          }
          error=
          set +e; (set -e
            echo '--- Test'
            error_2=
            timeout 30m make test || error_2=true
            junit_has testcase reports/*.xml
            if junit_has 'failure|error' reports/*.xml; then tests_failed=true; fi
            printf %s "$tests_failed" >"$RUNNER_TEMP/tests_failed.1"
            copy_to "$RUNNER_TEMP/artifacts" reports/ -maxdepth 1 -name '*.xml'
            [ -z "$error_2" ]
            echo '--- Package'
            timeout 30m make dist
            if [ -z "$tests_failed" ]; then
              ls dist/*.tar.gz
              copy_to "$RUNNER_TEMP/artifacts" dist/ -maxdepth 1 -name '*.tar.gz'
            fi
            if [ -n "$tests_failed" ]; then timeout 30m make list-failed-tests; fi
          ); [ $? = 0 ] || error=true; set -e
          load_var tests_failed "$RUNNER_TEMP/tests_failed.1"
          failed_4=$error
          if [ -n "$failed_4" ]; then
            timeout 30m make dump-logs || error=true
          fi
          timeout 30m make stop-servers
          [ -z "$error" ]
          if [ -n "$tests_failed" ]; then
            echo 'Some tests failed' >&2
            exit 1
          fi
      - name: Archive artifacts
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: build-files
          path: ${{ runner.temp }}/artifacts
          if-no-files-found: ignore
          include-hidden-files: true
