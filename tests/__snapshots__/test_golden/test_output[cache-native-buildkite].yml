--- # .buildkite/pipeline.yml
steps:
  - label: Go
    key: go
    plugins:
      - cache#v1.12.0:
          path: .cache/go
          manifest: go.mod
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
    commands:
      - export WORKSPACE="$$PWD"
      - export GOMODCACHE="$$WORKSPACE/.cache/go"
      - go test ./...

  - label: Cargo
    key: cargo
    depends_on: go
    plugins:
      - cache#v1.12.0:
          path: .cache/cargo/registry
          manifest: Cargo.lock
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
      - cache#v1.12.0:
          path: .cache/cargo/git/db
          manifest: Cargo.lock
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
      - cache#v1.12.0: {path: .cache/sccache, restore: step, save: step, force: true, soft-fail: true}
    commands:
      - export WORKSPACE="$$PWD"
      - export CARGO_HOME="$$WORKSPACE/.cache/cargo" SCCACHE_DIR="$$WORKSPACE/.cache/sccache"
      - RUSTC_WRAPPER=sccache cargo test

  - label: Bundler
    key: bundler
    depends_on: cargo
    env:
      BUNDLE_GLOBAL_GEM_CACHE: 'true'
    plugins:
      - cache#v1.12.0:
          path: .cache/bundler
          manifest: Gemfile.lock
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
    commands:
      - export WORKSPACE="$$PWD"
      - export BUNDLE_USER_CACHE="$$WORKSPACE/.cache/bundler"
      - bundle install

  - label: C
    key: c
    depends_on: bundler
    plugins:
      - cache#v1.12.0: {path: .cache/ccache, restore: step, save: step, force: true, soft-fail: true}
    commands:
      - export WORKSPACE="$$PWD"
      - export CCACHE_DIR="$$WORKSPACE/.cache/ccache"
      - make CC="ccache gcc"
