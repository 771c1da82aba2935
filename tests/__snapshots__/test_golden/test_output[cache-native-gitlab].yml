--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [go, cargo, bundler, c]

variables:
  GIT_DEPTH: '0'

go:
  stage: go
  timeout: 24h
  variables:
    GOMODCACHE: ${CI_PROJECT_DIR}/.cache/go
  cache:
    - key: {prefix: go, files: [go.mod]}
      fallback_keys: [go]
      paths: [.cache/go]
    - {key: go, paths: [.cache/go], policy: push}
  script:
    - go test ./...

cargo:
  stage: cargo
  timeout: 24h
  variables:
    CARGO_HOME: ${CI_PROJECT_DIR}/.cache/cargo
    SCCACHE_DIR: ${CI_PROJECT_DIR}/.cache/sccache
  cache:
    key: cargo-sccache-$CI_JOB_NAME_SLUG
    paths: [.cache/cargo/registry, .cache/cargo/git/db, .cache/sccache]
  script:
    - RUSTC_WRAPPER=sccache cargo test

bundler:
  stage: bundler
  timeout: 24h
  variables:
    BUNDLE_GLOBAL_GEM_CACHE: 'true'
    BUNDLE_USER_CACHE: ${CI_PROJECT_DIR}/.cache/bundler
  cache:
    - key: {prefix: bundler, files: [Gemfile.lock]}
      fallback_keys: [bundler]
      paths: [.cache/bundler]
    - {key: bundler, paths: [.cache/bundler], policy: push}
  script:
    - bundle install

c:
  stage: c
  timeout: 24h
  variables:
    CCACHE_DIR: ${CI_PROJECT_DIR}/.cache/ccache
  cache:
    key: ccache-$CI_JOB_NAME_SLUG
    paths: [.cache/ccache]
  script:
    - make CC="ccache gcc"
