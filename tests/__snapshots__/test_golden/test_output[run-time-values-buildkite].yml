--- # .buildkite/pipeline.yml
steps:
  - label: Build
    key: build
    agents: {queue: builder}
    commands:
      - &helpers |
        trim() { set -- "$${1#"$${1%%[![:cntrl:] ]*}"}"; printf %s "$${1%"$${1##*[![:cntrl:] ]}"}"; }
        contains() { case $$1 in *"$$2"*) ;; *) false ;; esac; }
      - version_value=$$(git describe --tags)
      - version_value=$$(trim "$$version_value")
      - printf %s "$$version_value." | buildkite-agent meta-data set build-version_value
      - status=0
      - make --question || status=$$?
      - if [ "$$status" != 0 ]; then make VERSION=$$version_value; fi
      - |
        if [ -e warnings.txt ]; then
          buildkite-agent annotate --style warning --context build 'The build is UNSTABLE: The compiler warned'
        fi

  - label: Announce
    key: announce
    depends_on: build
    agents: {queue: publisher}
    checkout: {skip: true}
    commands:
      - *helpers
      - version_value=$$(buildkite-agent meta-data get build-version_value --default '')
      - version_value=$${version_value%.}
      - if contains "$$version_value" -; then exit 0; fi
      - announce "$$version_value" --build "$$BUILDKITE_BUILD_NUMBER"
