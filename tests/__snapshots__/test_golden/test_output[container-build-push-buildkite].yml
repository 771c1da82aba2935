--- # .buildkite/pipeline.yml
steps:
  - label: Image
    key: image-2
    commands:
      - WORKSPACE_TMP=$$(mktemp -d) && trap 'rm -rf "$$WORKSPACE_TMP"' EXIT
      - export DOCKER_CONFIG="$$WORKSPACE_TMP/docker-registry-login"
      - REGISTRY_LOGIN_USR=$$(buildkite-agent secret get REGISTRY_LOGIN_USR)
      - REGISTRY_LOGIN_PSW=$$(buildkite-agent secret get REGISTRY_LOGIN_PSW)
      - |
        (
          export REGISTRY_USER="$$REGISTRY_LOGIN_USR" REGISTRY_PASSWORD="$$REGISTRY_LOGIN_PSW"
          mkdir -p "$$DOCKER_CONFIG" && { cp ~/.docker/config.json "$$DOCKER_CONFIG" 2>/dev/null || true; }
          printf %s "$$REGISTRY_PASSWORD" | docker login -u "$$REGISTRY_USER" --password-stdin https://registry.example
        )
      - error=
      - |
        set +e; (set -e
          docker build -t "shop/api:$$BUILDKITE_BUILD_NUMBER" .
          docker tag "shop/api:$$BUILDKITE_BUILD_NUMBER" "registry.example/shop/api:$$BUILDKITE_BUILD_NUMBER"
          docker push "registry.example/shop/api:$$BUILDKITE_BUILD_NUMBER"
          docker tag "shop/api:$$BUILDKITE_BUILD_NUMBER" registry.example/shop/api:latest
          docker push registry.example/shop/api:latest
        ); [ $$? = 0 ] || error=true; set -e
      - docker logout https://registry.example || true
      - '[ -z "$$error" ]'
