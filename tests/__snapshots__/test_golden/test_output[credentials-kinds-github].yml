--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    environment: {name: secrets, deployment: false}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Text
        env:
          API_TOKEN: ${{ secrets.API_TOKEN }}
        run: make announce
      - name: Login
        env:
          TWINE_USERNAME: ${{ secrets.INDEX_USR }}
          TWINE_PASSWORD: ${{ secrets.INDEX_PSW }}
        run: twine upload dist/*
      - name: File
        env:
          SECRET_KUBECONFIG: ${{ secrets.SECRET_KUBECONFIG }}
        run: (umask 077 && printf '%s\n' "$SECRET_KUBECONFIG" >"$RUNNER_TEMP/kubeconfig.file")
      - name: File (kubectl)
        run: |
          error=
          KUBECONFIG="$RUNNER_TEMP/kubeconfig.file" kubectl apply -f deploy || error=true
          rm -f "$RUNNER_TEMP/kubeconfig.file"
          [ -z "$error" ]
      - name: Certificate
        env:
          SIGNING: ${{ secrets.SIGNING }}
        run: (umask 077 && printf '%s\n' "$SIGNING" | base64 -d >"$RUNNER_TEMP/signing.file")
      - name: Certificate (jarsigner)
        env:
          SIGNING_PSW: ${{ secrets.SIGNING_PSW }}
        run: |
          error=
          (
            export KEYSTORE="$RUNNER_TEMP/signing.file" STORE_PASSWORD="$SIGNING_PSW" &&
            jarsigner -keystore "$KEYSTORE" -storepass:env STORE_PASSWORD app.jar release
          ) || error=true
          rm -f "$RUNNER_TEMP/signing.file"
          [ -z "$error" ]
      - name: AWS
        env:
          AWS_REGION: eu-west-1
          AWS_DEFAULT_REGION: eu-west-1
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_DEPLOY_USR }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_DEPLOY_PSW }}
        run: aws s3 sync site s3://example-site
