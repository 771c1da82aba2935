--- # .buildkite/pipeline.yml
steps:
  - label: Maven
    key: maven
    plugins:
      - cache#v1.12.0:
          path: .cache/maven
          manifest: pom.xml
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
    commands:
      - export WORKSPACE="$$PWD"
      - export MAVEN_OPTS="-Dmaven.repo.local=$$WORKSPACE/.cache/maven"
      - mvn -B verify

  - label: Gradle
    key: gradle
    depends_on: maven
    plugins:
      - cache#v1.12.0:
          path: .cache/gradle/caches/modules-2
          manifest: app/build.gradle.kts
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
      - cache#v1.12.0:
          path: .cache/gradle/wrapper
          manifest: app/build.gradle.kts
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
    commands:
      - export WORKSPACE="$$PWD"
      - export GRADLE_USER_HOME="$$WORKSPACE/.cache/gradle"
      - mkdir -p app
      - cd app
      - ./gradlew check

  - label: sbt
    key: sbt
    depends_on: gradle
    plugins:
      - cache#v1.12.0:
          path: .cache/sbt
          manifest: build.sbt
          restore: pipeline
          save: [file, pipeline]
          soft-fail: true
    commands:
      - export WORKSPACE="$$PWD"
      - export COURSIER_CACHE="$$WORKSPACE/.cache/sbt"
      - sbt test
