--- # .buildkite/pipeline.yml
steps:
  - label: List
    key: list
    commands:
      - &helpers |
        trim() { set -- "$${1#"$${1%%[![:cntrl:] ]*}"}"; printf %s "$${1%"$${1##*[![:cntrl:] ]}"}"; }
        list_of() {
          for _item; do
            case $$_item in
              '') printf ' \\c' ;;
              *[[:space:]*?[\\]*) printf ' %s\n' "$$_item" | LC_ALL=C sed '1s/ //; s/\\/\\0134/g; s/ /\\0040/g
                s/[[:blank:]]/\\0011/g; s/\*/\\0052/g; s/?/\\0077/g; s/\[/\\0133/g; $$!s/$$/\\0012/; 1s/^/ /' | tr -d '\n' ;;
              *) printf ' %s' "$$_item" ;;
            esac
          done
        }
        list_split() {
          [ -n "$$1" ] || list_of ''
          _left=$$1 _empty=
          while [ -n "$$_left" ]; do
            _part=$${_left%%"$$2"*}
            if [ -n "$$_part" ]; then printf %s "$$_empty" && list_of "$$_part" && _empty=; else _empty="$$_empty \\c"; fi
            _left=$${_left#"$$_part"} && _left=$${_left#"$$2"}
          done
        }
      - suites=$$(ls suites)
      - suites=$$(trim "$$suites")
      - printf %s "$$suites." | buildkite-agent meta-data set list-suites

  - label: build
    key: build
    depends_on: list
    commands:
      - *helpers
      - suites=$$(buildkite-agent meta-data get list-suites --default '')
      - suites=$${suites%.}
      - |
        _newline=$$(printf '\n.') && _newline=$${_newline%.}
        for item in $$(list_split "$$suites" "$$_newline"); do
          item=$$(printf %b "$$item")
          suite="$$item" buildkite-agent pipeline upload .buildkite/ci.build.yml
        done
--- # .buildkite/ci.build.yml
steps:
  - label: ${suite}
    agents: {queue: tester}
    env:
      suite: ${suite}
    command: ./run suites/$$suite
