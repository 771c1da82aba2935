--- # .buildkite/pipeline.yml
steps:
  - label: build
    key: build
    agents: {queue: docker}
    commands:
      - export WORKSPACE="$$PWD"
      - WORKSPACE_TMP=$$(mktemp -d) && trap 'rm -rf "$$WORKSPACE_TMP"' EXIT
      - echo '--- Build'
      - |
        go_container=$$(docker run -d -t --entrypoint cat --network host --volume volume-0-go-modules:/go/pkg/mod --volume /keys:/keys:ro \
          -v "$$WORKSPACE:$$WORKSPACE" -v "$$WORKSPACE_TMP:$$WORKSPACE_TMP" golang:1.25)
      - error=
      - docker exec -w "$$PWD" "$$go_container" go build ./... || error=true
      - docker rm -f "$$go_container" >/dev/null
      - '[ -z "$$error" ]'
      - echo '--- Chart'
      - |
        helm_container=$$(docker run -d -t --entrypoint cat --user root --network host --volume volume-0-go-modules:/go/pkg/mod --volume /keys:/keys:ro \
          -v "$$WORKSPACE:$$WORKSPACE" -v "$$WORKSPACE_TMP:$$WORKSPACE_TMP" alpine/helm:3.18)
      - error=
      - docker exec -w "$$PWD" "$$helm_container" helm package --sign --keyring /keys/ring chart || error=true
      - docker rm -f "$$helm_container" >/dev/null
      - '[ -z "$$error" ]'
