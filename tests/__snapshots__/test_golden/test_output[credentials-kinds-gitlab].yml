--- # .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
    - if: $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

variables:
  WORKSPACE_TMP: $CI_PROJECT_DIR.tmp/$CI_JOB_ID
  GIT_DEPTH: '0'

default:
  before_script:
    - mkdir -p "$WORKSPACE_TMP"
  after_script:
    - rm -rf "$WORKSPACE_TMP"

build:
  timeout: 24h
  script:
    - echo '==> Text'
    - API_TOKEN="$API_TOKEN" make announce
    - echo '==> Login'
    - (export TWINE_USERNAME="$INDEX_USR" TWINE_PASSWORD="$INDEX_PSW" && twine upload dist/*)
    - echo '==> File'
    - (umask 077 && printf '%s\n' "$SECRET_KUBECONFIG" >"$WORKSPACE_TMP/kubeconfig.file")
    - error=
    - KUBECONFIG="$WORKSPACE_TMP/kubeconfig.file" kubectl apply -f deploy || error=true
    - rm -f "$WORKSPACE_TMP/kubeconfig.file"
    - '[ -z "$error" ]'
    - echo '==> Certificate'
    - (umask 077 && printf '%s\n' "$SIGNING" | base64 -d >"$WORKSPACE_TMP/signing.file")
    - error=
    - |
      (
        export KEYSTORE="$WORKSPACE_TMP/signing.file" STORE_PASSWORD="$SIGNING_PSW" &&
        jarsigner -keystore "$KEYSTORE" -storepass:env STORE_PASSWORD app.jar release
      ) || error=true
    - rm -f "$WORKSPACE_TMP/signing.file"
    - '[ -z "$error" ]'
    - echo '==> AWS'
    - export AWS_REGION=eu-west-1
    - export AWS_DEFAULT_REGION=eu-west-1
    - export AWS_ACCESS_KEY_ID="$AWS_DEPLOY_USR"
    - export AWS_SECRET_ACCESS_KEY="$AWS_DEPLOY_PSW"
    - aws s3 sync site s3://example-site
