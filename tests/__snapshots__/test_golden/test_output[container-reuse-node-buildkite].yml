--- # .buildkite/pipeline.yml
steps:
  - label: build
    key: build
    agents: {queue: docker}
    commands:
      - export WORKSPACE="$$PWD"
      - WORKSPACE_TMP=$$(mktemp -d) && trap 'rm -rf "$$WORKSPACE_TMP"' EXIT
      - echo '--- Generate'
      - make proto
      - echo '--- Compile'
      - _text="$$HOME/.m2:/var/maven/.m2"
      - |
        container=$$(docker run -d -t -u "$$(id -u):$$(id -g)" -v "$$_text" \
          -v "$$WORKSPACE:$$WORKSPACE" -v "$$WORKSPACE_TMP:$$WORKSPACE_TMP" maven:3.9-eclipse-temurin-21 cat)
      - error=
      - docker exec -w "$$PWD" "$$container" mvn -B package || error=true
      - docker rm -f "$$container" >/dev/null
      - '[ -z "$$error" ]'
