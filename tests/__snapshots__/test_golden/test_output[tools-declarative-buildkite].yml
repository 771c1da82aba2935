--- # .buildkite/pipeline.yml
steps:
  - label: Java
    key: java
    plugins:
      - docker#v5.13.0:
          image: maven:3.9-eclipse-temurin-17
          chown: true
    command: mvn -B verify

  - label: Go
    key: go
    depends_on: java
    plugins:
      - docker#v5.13.0:
          image: golang:1.25
          chown: true
    command: go vet ./...

  - label: Gradle
    key: gradle
    depends_on: go
    agents: {queue: android}
    command: gradle assemble
