--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  list:
    name: List
    runs-on: ubuntu-latest
    outputs:
      suites: ${{ env.suites }}
    steps:
      - &checkout
        uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: List
        run: |
          trim() { set -- "${1#"${1%%[![:cntrl:] ]*}"}"; printf %s "${1%"${1##*[![:cntrl:] ]}"}"; }
          set_env() { _end=$(mktemp -u) && printf '%s<<%s\n%s\n%s\n' "$1" "$_end" "$2" "$_end" >>"$GITHUB_ENV"; }
          suites=$(ls suites)
          suites=$(trim "$suites")
          set_env suites "$suites"

  build-inputs:
    needs: list
    runs-on: ubuntu-latest
    outputs:
      items: ${{ env.items }}
    env:
      suites: ${{ needs.list.outputs.suites }}
    steps:
      - run: |
          json_quote() {
            printf %s "$1" | od -An -v -tu1 | LC_ALL=C awk '
              BEGIN { split("b t n - f r", letter); printf "\"" }
              { for (i = 1; i <= NF; i++) {
                  if ($i >= 8 && $i <= 13 && $i != 11) printf "\\%s", letter[$i - 7]
                  else printf ($i < 32 ? "\\u%04x" : $i == 34 || $i == 92 ? "\\%c" : "%c"), $i + 0
              } }
              END { printf "\"" }'
          }
          list_to_json() {
            _separator=
            printf '['
            for _item in $1; do
              _item=$(printf %b "$_item" && echo .)
              printf %s "$_separator" && json_quote "${_item%.}" && _separator=,
            done
            printf ']'
          }
          list_of() {
            for _item; do
              case $_item in
                '') printf ' \\c' ;;
                *[[:space:]*?[\\]*) printf ' %s\n' "$_item" | LC_ALL=C sed '1s/ //; s/\\/\\0134/g; s/ /\\0040/g
                  s/[[:blank:]]/\\0011/g; s/\*/\\0052/g; s/?/\\0077/g; s/\[/\\0133/g; $!s/$/\\0012/; 1s/^/ /' | tr -d '\n' ;;
                *) printf ' %s' "$_item" ;;
              esac
            done
          }
          list_split() {
            [ -n "$1" ] || list_of ''
            _left=$1 _empty=
            while [ -n "$_left" ]; do
              _part=${_left%%"$2"*}
              if [ -n "$_part" ]; then printf %s "$_empty" && list_of "$_part" && _empty=; else _empty="$_empty \\c"; fi
              _left=${_left#"$_part"} && _left=${_left#"$2"}
            done
          }
          set_env() { _end=$(mktemp -u) && printf '%s<<%s\n%s\n%s\n' "$1" "$_end" "$2" "$_end" >>"$GITHUB_ENV"; }
          _newline=$(printf '\n.') && _newline=${_newline%.}
          cells="$(list_to_json "$(list_split "$suites" "$_newline")")"
          items=$cells
          set_env items "$items"

  build:
    name: ${{ matrix.suite }}
    needs: [list, build-inputs]
    if: needs.build-inputs.outputs.items != '[]'
    strategy:
      fail-fast: false
      matrix:
        suite: ${{ fromJSON(needs.build-inputs.outputs.items) }}
    runs-on: [self-hosted, tester]
    env:
      suite: ${{ matrix.suite }}
    steps:
      - *checkout
      - name: ${{ matrix.suite }}
        run: ./run suites/$suite
