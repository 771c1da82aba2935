--- # .buildkite/pipeline.yml
steps:
  - label: Generate
    key: generate
    agents: {queue: linux}
    commands:
      - |
        stash() (
          _files=$$(shift; find "$$@" ! -type d | grep -Ev '(^|/)\.git(ignore|attributes|modules)?(/|$$)' || :)
          : "$${_files:?no file matches}"
          mkdir -p "$$(dirname "$$1")" && printf '%s\n' "$$_files" | tar -cf - -T - >"$$1"
        )
      - WORKSPACE_TMP=$$(mktemp -d) && trap 'rm -rf "$$WORKSPACE_TMP"' EXIT
      - make sources
      - stash "$$WORKSPACE_TMP/sources.tar" generated/
      - (cd "$$WORKSPACE_TMP" && buildkite-agent artifact upload sources.tar)

  - label: Build
    key: build
    depends_on: generate
    agents: {queue: windows}
    env:
      CONFIGURATION: Release
      BASH_HELPERS: |
        run_bat() {
          _bat=$$(mktemp --suffix=.bat) && printf '%s\r\n' "$$@" >"$$_bat" &&
            PATH=$$(echo "$$PATH" | sed 's|/mingw64/bin:/usr/bin:||') cmd //c call "$$_bat"
        }
        run_powershell() {
          _ps1=$$(mktemp --suffix=.ps1) && printf "\357\273\277%s\nexit ${BACKSLASH:-\}$$LASTEXITCODE\n" "$$2" >"$$_ps1" &&
            "$$1" -NoProfile -NonInteractive -ExecutionPolicy Bypass -File "$$_ps1"
        }
      BASH_SCRIPT: |
        WORKSPACE_TMP=$$(mktemp -d) && trap 'rm -rf "$$WORKSPACE_TMP"' EXIT
        buildkite-agent artifact download sources.tar "$$WORKSPACE_TMP/" --step generate
        tar -xpf - <"$$WORKSPACE_TMP/sources.tar"
        run_bat 'msbuild app.sln /p:Configuration=%CONFIGURATION%'
        run_powershell powershell 'Compress-Archive -Path "bin/$$env:CONFIGURATION/*" -DestinationPath app.zip
        Get-FileHash app.zip'
        test -f app.zip
    command: '"%ProgramFiles%\Git\bin\bash.exe" -ec "source <(printenv BASH_HELPERS BASH_SCRIPT)"'
    artifact_paths: [app.zip]
