targets: [github, gitlab, buildkite]
libraries:
  platform: platform
runners:
  linux: {github: ubuntu-latest, gitlab: [docker, small], buildkite: queue=linux}
credentials:
  pypi: {type: text, name: PYPI_TOKEN}
steps:
  publishApp: ./publish.sh {{0}}
pipelines:
  Jenkinsfile:
    branches: [main, release/*]
  ci/Jenkinsfile.nightly:
    triggers: [schedule, manual]
    schedules: H 2 * * 1-5
    timezone: Europe/Berlin
