--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  prepare:
    name: Prepare
    runs-on: [self-hosted, builder]
    steps:
      - &checkout
        uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Prepare
        run: |
          for attempt in 1 2 3; do
            ./fetch fonts && break
            [ "$attempt" -lt 3 ]
          done
      - name: fetch
        run: |
          for attempt in 1 2 3; do
            ./fetch icons && break
            [ "$attempt" -lt 3 ]
          done
      - name: Prepare (continued)
        run: |
          stash() (
            _files=$(shift; find "$@" ! -type d | grep -Ev '(^|/)\.git(ignore|attributes|modules)?(/|$)' || :)
            : "${_files:?no file matches}"
            mkdir -p "$(dirname "$1")" && printf '%s\n' "$_files" | tar -cf - -T - >"$1"
          )
          stash "$RUNNER_TEMP/assets.tar" assets/
      - uses: actions/upload-artifact@v7
        with: {name: stash-assets, path: '${{ runner.temp }}/assets.tar'}

  test:
    name: Test ${{ matrix.target }}
    needs: prepare
    strategy:
      fail-fast: false
      matrix:
        include:
          - {target: server, port: '8080'}
          - {target: worker, port: '8081'}
          - {target: gateway, port: '8082'}
    runs-on: [self-hosted, builder]
    env:
      MATRIX_TARGET: ${{ matrix.target }}
      MATRIX_PORT: ${{ matrix.port }}
    steps:
      - *checkout
      - uses: actions/download-artifact@v8
        with: {name: stash-assets, path: '${{ runner.temp }}'}
      - name: Test ${{ matrix.target }}
        run: |
          tar -xpf - <"$RUNNER_TEMP/assets.tar"
          make -C "$MATRIX_TARGET" test PORT="$MATRIX_PORT"
