--- # .buildkite/pipeline.yml
agents: {queue: builder}

steps:
  - label: Prepare
    key: prepare
    commands:
      - |
        stash() (
          _files=$$(shift; find "$$@" ! -type d | grep -Ev '(^|/)\.git(ignore|attributes|modules)?(/|$$)' || :)
          : "$${_files:?no file matches}"
          mkdir -p "$$(dirname "$$1")" && printf '%s\n' "$$_files" | tar -cf - -T - >"$$1"
        )
      - WORKSPACE_TMP=$$(mktemp -d) && trap 'rm -rf "$$WORKSPACE_TMP"' EXIT
      - |
        for attempt in 1 2 3; do
          ./fetch fonts && break
          [ "$$attempt" -lt 3 ]
        done
        for attempt in 1 2 3; do
          ./fetch icons && break
          [ "$$attempt" -lt 3 ]
        done
      - stash "$$WORKSPACE_TMP/assets.tar" assets/
      - (cd "$$WORKSPACE_TMP" && buildkite-agent artifact upload assets.tar)

  - label: Test {{matrix.target}}
    key: test
    depends_on: prepare
    env:
      MATRIX_TARGET: '{{matrix.target}}'
      MATRIX_PORT: '{{matrix.port}}'
    commands:
      - WORKSPACE_TMP=$$(mktemp -d) && trap 'rm -rf "$$WORKSPACE_TMP"' EXIT
      - buildkite-agent artifact download assets.tar "$$WORKSPACE_TMP/" --step prepare
      - tar -xpf - <"$$WORKSPACE_TMP/assets.tar"
      - make -C "$$MATRIX_TARGET" test PORT="$$MATRIX_PORT"
    matrix:
      setup: {target: [server], port: ['8080']}
      adjustments:
        - with: {target: worker, port: '8081'}
        - with: {target: gateway, port: '8082'}
