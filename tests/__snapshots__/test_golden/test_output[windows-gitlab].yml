--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

stages: [generate, build]

variables:
  WORKSPACE_TMP: $CI_PROJECT_DIR.tmp/$CI_JOB_ID
  GIT_DEPTH: '0'

default:
  before_script:
    - |
      stash() (
        _files=$(shift; find "$@" ! -type d | grep -Ev '(^|/)\.git(ignore|attributes|modules)?(/|$)' || :)
        : "${_files:?no file matches}"
        mkdir -p "$(dirname "$1")" && printf '%s\n' "$_files" | tar -cf - -T - >"$1"
      )
    - mkdir -p .handover "$WORKSPACE_TMP" && mv .handover "$WORKSPACE_TMP"
  after_script:
    - mv "$WORKSPACE_TMP/.handover" .
    - rm -rf "$WORKSPACE_TMP"

generate:
  stage: generate
  tags: [linux]
  timeout: 24h
  script:
    - make sources
    - stash "$WORKSPACE_TMP/.handover/sources.tar" generated/
  artifacts:
    when: always
    paths: [.handover/sources.tar]
    access: developer

build:
  stage: build
  tags: [windows]
  timeout: 24h
  variables:
    CONFIGURATION: Release
    BASH_HELPERS:
      expand: false
      value: |
        run_bat() {
          _bat=$(mktemp --suffix=.bat) && printf '%s\r\n' "$@" >"$_bat" &&
            PATH=$(echo "$PATH" | sed 's|/mingw64/bin:/usr/bin:||') cmd //c call "$_bat"
        }
        run_powershell() {
          _ps1=$(mktemp --suffix=.ps1) && printf "\357\273\277%s\nexit \$LASTEXITCODE\n" "$2" >"$_ps1" &&
            "$1" -NoProfile -NonInteractive -ExecutionPolicy Bypass -File "$_ps1"
        }
        mkdir -p .handover "$WORKSPACE_TMP" && mv .handover "$WORKSPACE_TMP"
        trap 'cd "$CI_PROJECT_DIR"; mv "$WORKSPACE_TMP/.handover" .; rm -rf "$WORKSPACE_TMP"' EXIT
    BASH_SCRIPT:
      expand: false
      value: |
        tar -xpf - <"$WORKSPACE_TMP/.handover/sources.tar"
        run_bat 'msbuild app.sln /p:Configuration=%CONFIGURATION%'
        run_powershell powershell 'Compress-Archive -Path "bin/$env:CONFIGURATION/*" -DestinationPath app.zip
        Get-FileHash app.zip'
        test -f app.zip
  before_script: []
  script: '& "$env:ProgramFiles\Git\bin\bash.exe" -ec ''source <(printenv BASH_HELPERS BASH_SCRIPT)'''
  after_script: []
  artifacts:
    when: always
    paths: [app.zip]
