--- # .github/workflows/ci.yml
name: CI

on:
  push:
  pull_request:
  workflow_dispatch:
    inputs:
      VERSION:
        description: What to deploy
        default: latest
      REGION:
        description: Where to deploy it
        type: choice
        options: [east, west]
        default: east
      MIGRATE:
        description: Migrate the database first
        type: boolean
        default: true

permissions:
  contents: read

env:
  VERSION: ${{ github.event_name != 'workflow_dispatch' && 'latest' || inputs.VERSION }}
  REGION: ${{ inputs.REGION || 'east' }}
  MIGRATE: ${{ github.event_name != 'workflow_dispatch' || inputs.MIGRATE }}

jobs:
  build:
    runs-on: ubuntu-latest
    environment: {name: secrets, deployment: false}
    env:
      ADMIN_KEY: ${{ secrets.ADMIN_KEY }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Migrate
        if: github.event_name != 'workflow_dispatch' || inputs.MIGRATE
        run: ./migrate --key "$ADMIN_KEY"
      - name: Deploy
        run: ./deploy --region $REGION "$VERSION"
