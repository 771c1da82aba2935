--- # .buildkite/pipeline.yml
steps:
  - label: Build
    key: build
    commands:
      - WORKSPACE_TMP=$$(mktemp -d) && trap 'rm -rf "$$WORKSPACE_TMP"' EXIT
      - export WORKSPACE="$$PWD"
      - REGISTRY_LOGIN_PSW=$$(buildkite-agent secret get REGISTRY_LOGIN_PSW)
      - REGISTRY_LOGIN_USR=$$(buildkite-agent secret get REGISTRY_LOGIN_USR)
      - |
        (
          export DOCKER_CONFIG="$$WORKSPACE_TMP/docker"
          printf %s "$$REGISTRY_LOGIN_PSW" | docker login -u "$$REGISTRY_LOGIN_USR" --password-stdin https://registry.example
        )
      - |
        container=$$({
          export DOCKER_CONFIG="$$WORKSPACE_TMP/docker" &&
          docker run -d -t -u "$$(id -u):$$(id -g)" --entrypoint= -u root --pull always \
            -v "$$WORKSPACE:$$WORKSPACE" -v "$$WORKSPACE_TMP:$$WORKSPACE_TMP" registry.example/team/toolchain:7 cat
        })
      - error=
      - docker exec -w "$$PWD" "$$container" make || error=true
      - docker rm -f "$$container" >/dev/null
      - '[ -z "$$error" ]'
