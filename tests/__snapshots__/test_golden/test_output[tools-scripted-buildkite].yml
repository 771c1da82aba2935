--- # .buildkite/pipeline.yml
steps:
  - label: Library
    key: library
    plugins:
      - docker#v5.13.0:
          image: maven:3-eclipse-temurin-21
          chown: true
    command: mvn -B install

  - label: Site
    key: site
    depends_on: library
    plugins:
      - docker#v5.13.0:
          image: node:22
          chown: true
    command: npm run build

  - label: Scan
    key: scan
    depends_on: site
    command: /opt/sonar-scanner/bin/sonar-scanner
