--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  image-2:
    name: Image
    runs-on: ubuntu-latest
    environment: {name: secrets, deployment: false}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Set variables
        run: printf '%s\n' "DOCKER_CONFIG=$RUNNER_TEMP/docker-registry-login" >>"$GITHUB_ENV"
      - name: Image
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_LOGIN_USR }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_LOGIN_PSW }}
        run: |
          mkdir -p "$DOCKER_CONFIG" && { cp ~/.docker/config.json "$DOCKER_CONFIG" 2>/dev/null || true; }
          printf %s "$REGISTRY_PASSWORD" | docker login -u "$REGISTRY_USER" --password-stdin https://registry.example
      - name: Build the image
        id: build-the-image
        run: |
          docker build -t "shop/api:$GITHUB_RUN_NUMBER" .
          docker tag "shop/api:$GITHUB_RUN_NUMBER" "registry.example/shop/api:$GITHUB_RUN_NUMBER"
          docker push "registry.example/shop/api:$GITHUB_RUN_NUMBER"
          docker tag "shop/api:$GITHUB_RUN_NUMBER" registry.example/shop/api:latest
          docker push registry.example/shop/api:latest
      - name: Sign out of the registry
        if: always() && steps.build-the-image.outcome != 'skipped'
        run: docker logout https://registry.example || true
