--- # .buildkite/pipeline.yml
steps:
  - label: Assets
    key: assets
    plugins:
      - cache#v1.12.0:
          path: vendor/assets
          manifest: assets.lock
          restore: file
          save: file
          soft-fail: true
    command: make assets

  - label: Service
    key: service
    depends_on: assets
    plugins:
      - docker#v5.13.0:
          image: maven:3.9-eclipse-temurin-21
          volumes: ['$${HOME}/.m2:/root/.m2']
          expand-volume-vars: true
          propagate-uid-gid: true
    command: mvn -B verify
