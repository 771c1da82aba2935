targets: github
job_layout: per-agent
trial: false
output: {gitlab: .gitlab/ci/build.yml}
overrides: {github: {permissions: {id-token: write}}}
runners:
  linux: ubuntu-latest
  big: [self-hosted, large]
  a100: {labels: gpu, github: [self-hosted, a100], buildkite: queue=gpu, os: linux, gpu: nvidia, image: cuda:12}
stage_runners: {Lint*: small}
default_runner: ubuntu-latest
gpu_runner: {labels: [gpu], gpu: true}
credentials:
  hub: HUB
  registry: {type: username-password, names: {username: REGISTRY_USER, password: REGISTRY_TOKEN}}
tools: {py: {kind: python, version: 3.10}, cc: {home: /opt/cc, image: gcc}}
libraries: {platform: repository/platform}
implicit_libraries: platform
variables: {REGION: no, DEBUG: true, MODE: 0755, HOSTS: "a, b"}
values: {Jenkins.instance.numExecutors: 4}
parameters:
  SITE: [staging, production]
  ZONES: a, b
  ANSWER: yes
  DRY_RUN: true
  NOTES: {type: text, default: none}
pod_templates: {go: {golang: "golang:1.24"}, jdk: ci/pod.yaml}
managed_files: {settings: ci/settings.xml, npmrc: "credential:npm"}
steps:
  scan: {run: "./scan {{0}}", github: {uses: example/scan@v1, with: {depth: 2}}}
  quiet: {}
  withVpn: {run: vpn up, after: vpn down, env: {VPN: 1}, credentials: {VPN_TOKEN: vpn}, defaults: {site: eu}}
  gitVersion: {run: git describe, returns: trimmed}
jobs: {deploy: {project: example/deploy, pipeline: ci.yml, ref: main}}
infer_caches: false
caches: [.cache, {path: .m2, key_files: "**/pom.xml", stages: ["Build, test"]}]
default_branch: trunk
schedules: H 2,14 * * 1-5
timezone: America/New_York
shell: bash
unstable: pass
build_number_offset: 120
triggers: [push, tag, pull_request, schedule, manual]
branches: release/*
allow_dynamic_commands: true
versions: {actions/checkout: v5}
enterprise_server: true
accepted: [hook-in, {code: unknown-step, subject: notify*, file: Jenkinsfile, reason: chat reports builds}]
pipelines: {Jenkinsfile.nightly: {shell: sh}}
