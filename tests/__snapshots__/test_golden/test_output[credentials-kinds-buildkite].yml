--- # .buildkite/pipeline.yml
steps:
  - label: build
    key: build
    commands:
      - WORKSPACE_TMP=$$(mktemp -d) && trap 'rm -rf "$$WORKSPACE_TMP"' EXIT
      - echo '--- Text'
      - API_TOKEN=$$(buildkite-agent secret get API_TOKEN)
      - API_TOKEN="$$API_TOKEN" make announce
      - echo '--- Login'
      - INDEX_USR=$$(buildkite-agent secret get INDEX_USR)
      - INDEX_PSW=$$(buildkite-agent secret get INDEX_PSW)
      - (export TWINE_USERNAME="$$INDEX_USR" TWINE_PASSWORD="$$INDEX_PSW" && twine upload dist/*)
      - echo '--- File'
      - SECRET_KUBECONFIG=$$(buildkite-agent secret get SECRET_KUBECONFIG)
      - (umask 077 && printf '%s\n' "$$SECRET_KUBECONFIG" >"$$WORKSPACE_TMP/kubeconfig.file")
      - error=
      - KUBECONFIG="$$WORKSPACE_TMP/kubeconfig.file" kubectl apply -f deploy || error=true
      - rm -f "$$WORKSPACE_TMP/kubeconfig.file"
      - '[ -z "$$error" ]'
      - echo '--- Certificate'
      - SIGNING=$$(buildkite-agent secret get SIGNING)
      - (umask 077 && printf '%s\n' "$$SIGNING" | base64 -d >"$$WORKSPACE_TMP/signing.file")
      - error=
      - |
        SIGNING_PSW=$$(buildkite-agent secret get SIGNING_PSW) &&
        (
          export KEYSTORE="$$WORKSPACE_TMP/signing.file" STORE_PASSWORD="$$SIGNING_PSW" &&
          jarsigner -keystore "$$KEYSTORE" -storepass:env STORE_PASSWORD app.jar release
        ) || error=true
      - rm -f "$$WORKSPACE_TMP/signing.file"
      - '[ -z "$$error" ]'
      - echo '--- AWS'
      - AWS_DEPLOY_USR=$$(buildkite-agent secret get AWS_DEPLOY_USR)
      - AWS_DEPLOY_PSW=$$(buildkite-agent secret get AWS_DEPLOY_PSW)
      - export AWS_REGION=eu-west-1
      - export AWS_DEFAULT_REGION=eu-west-1
      - export AWS_ACCESS_KEY_ID="$$AWS_DEPLOY_USR"
      - export AWS_SECRET_ACCESS_KEY="$$AWS_DEPLOY_PSW"
      - aws s3 sync site s3://example-site
