--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [list, build-list, build]

variables:
  WORKSPACE_TMP: $CI_PROJECT_DIR.tmp/$CI_JOB_ID

default:
  before_script:
    - |
      trim() { set -- "${1#"${1%%[![:cntrl:] ]*}"}"; printf %s "${1%"${1##*[![:cntrl:] ]}"}"; }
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
    - mkdir -p .handover "$WORKSPACE_TMP" && mv .handover "$WORKSPACE_TMP"
  after_script:
    - mv "$WORKSPACE_TMP/.handover" .
    - rm -rf "$WORKSPACE_TMP"

list:
  stage: list
  timeout: 24h
  variables:
    GIT_DEPTH: '0'
  script:
    - suites=$(ls suites)
    - suites=$(trim "$suites")
    - printf %s "$suites" >"$WORKSPACE_TMP/.handover/list.suites"
  artifacts:
    when: always
    paths: [.handover/list.suites]

build-list:
  stage: build-list
  variables:
    GIT_STRATEGY: empty
  script:
    - suites=$(cat "$WORKSPACE_TMP/.handover/list.suites" 2>/dev/null || :)
    - _newline=$(printf '\n.') && _newline=${_newline%.}
    - cells="$(list_to_json "$(list_split "$suites" "$_newline")")"
    - |
      if [ "$cells" = '[]' ]; then
        pipeline='{"nothing":{"script":"true","variables":{"GIT_STRATEGY":"none"},"inherit":{"default":false}}}'
      else
        _cells_edited=$(printf '%s\n' "$cells" | sed 's/\$/$$/g' && echo .)
        _cells_edited=${_cells_edited%?.}
        pipeline="{\"build\":{\"extends\":\".cell\",\"parallel\":{\"matrix\":[{\"suite\":$_cells_edited}]}}}"
      fi
    - printf %s "$pipeline" >"$WORKSPACE_TMP/.handover/build-list.cells.yml"
  artifacts:
    when: always
    paths: [.handover/build-list.cells.yml]

build:
  stage: build
  needs: [build-list]
  variables:
    PARENT_PIPELINE_ID: $CI_PIPELINE_ID
    PARENT_PIPELINE_IID: $CI_PIPELINE_IID
    PARENT_PIPELINE_SOURCE: $CI_PIPELINE_SOURCE
  inherit:
    variables: false
  trigger:
    include:
      - local: .gitlab/ci/ci.build.yml
      - artifact: .handover/build-list.cells.yml
        job: build-list
    strategy: mirror
    forward:
      pipeline_variables: true
--- # .gitlab/ci/ci.build.yml
workflow:
  rules:
    - when: always

variables:
  WORKSPACE_TMP: $CI_PROJECT_DIR.tmp/$CI_JOB_ID

default:
  before_script:
    - |
      trim() { set -- "${1#"${1%%[![:cntrl:] ]*}"}"; printf %s "${1%"${1##*[![:cntrl:] ]}"}"; }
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
    - mkdir -p .handover "$WORKSPACE_TMP" && mv .handover "$WORKSPACE_TMP"
  after_script:
    - mv "$WORKSPACE_TMP/.handover" .
    - rm -rf "$WORKSPACE_TMP"

.cell:
  tags:
    - tester
  variables:
    GIT_DEPTH: '0'
  timeout: 24h
  script:
    - ./run suites/$suite
