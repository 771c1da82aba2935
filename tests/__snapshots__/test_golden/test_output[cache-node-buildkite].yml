--- # .buildkite/pipeline.yml
steps:
  - label: npm
    key: npm
    plugins:
      - cache#v1.12.0:
          path: .cache/npm/_cacache
          manifest: api/package-lock.json
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
    commands:
      - export WORKSPACE="$$PWD"
      - export npm_config_cache="$$WORKSPACE/.cache/npm"
      - mkdir -p api
      - cd api
      - npm ci && npm test

  - label: Yarn
    key: yarn
    depends_on: npm
    plugins:
      - cache#v1.12.0:
          path: .cache/yarn
          manifest: web/yarn.lock
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
    commands:
      - export WORKSPACE="$$PWD"
      - export YARN_CACHE_FOLDER="$$WORKSPACE/.cache/yarn"
      - mkdir -p web
      - cd web
      - yarn install --frozen-lockfile

  - label: pnpm
    key: pnpm
    depends_on: yarn
    plugins:
      - cache#v1.12.0:
          path: .cache/pnpm
          manifest: pnpm-lock.yaml
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
    commands:
      - export WORKSPACE="$$PWD"
      - export npm_config_store_dir="$$WORKSPACE/.cache/pnpm"
      - pnpm install
