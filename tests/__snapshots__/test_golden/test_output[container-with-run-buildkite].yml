--- # .buildkite/pipeline.yml
steps:
  - label: Integration
    key: integration
    agents: {queue: docker}
    commands:
      - export WORKSPACE="$$PWD"
      - WORKSPACE_TMP=$$(mktemp -d) && trap 'rm -rf "$$WORKSPACE_TMP"' EXIT
      - container=$$(docker run -d -e POSTGRES_HOST_AUTH_METHOD=trust postgres:17)
      - error=
      - |
        set +e; (set -e
          container_2=$$(docker run -d -t -u "$$(id -u):$$(id -g)" --link "$$container:db" \
            -v "$$WORKSPACE:$$WORKSPACE" -v "$$WORKSPACE_TMP:$$WORKSPACE_TMP" python:3.13 cat)
          error_2=
          docker exec -w "$$PWD" "$$container_2" pytest tests/integration || error_2=true
          docker rm -f "$$container_2" >/dev/null
          [ -z "$$error_2" ]
        ); [ $$? = 0 ] || error=true; set -e
      - (docker stop "$$container" && docker rm -f --volumes "$$container")
      - '[ -z "$$error" ]'
