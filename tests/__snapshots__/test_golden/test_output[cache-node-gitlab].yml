--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [npm, yarn, pnpm]

variables:
  GIT_DEPTH: '0'

npm:
  stage: npm
  timeout: 24h
  variables:
    npm_config_cache: ${CI_PROJECT_DIR}/.cache/npm
  cache:
    - key: {prefix: npm, files: [api/package-lock.json]}
      fallback_keys: [npm]
      paths: [.cache/npm/_cacache]
    - {key: npm, paths: [.cache/npm/_cacache], policy: push}
  script:
    - mkdir -p api
    - cd api
    - npm ci && npm test

yarn:
  stage: yarn
  timeout: 24h
  variables:
    YARN_CACHE_FOLDER: ${CI_PROJECT_DIR}/.cache/yarn
  cache:
    - key: {prefix: yarn, files: [web/yarn.lock]}
      fallback_keys: [yarn]
      paths: [.cache/yarn]
    - {key: yarn, paths: [.cache/yarn], policy: push}
  script:
    - mkdir -p web
    - cd web
    - yarn install --frozen-lockfile

pnpm:
  stage: pnpm
  timeout: 24h
  variables:
    npm_config_store_dir: ${CI_PROJECT_DIR}/.cache/pnpm
  cache:
    - key: {prefix: pnpm, files: [pnpm-lock.yaml]}
      fallback_keys: [pnpm]
      paths: [.cache/pnpm]
    - {key: pnpm, paths: [.cache/pnpm], policy: push}
  script:
    - pnpm install
