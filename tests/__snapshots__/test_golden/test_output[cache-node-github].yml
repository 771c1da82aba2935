--- # .github/workflows/ci.yml
name: CI

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  npm:
    runs-on: ubuntu-latest
    steps:
      - &checkout
        uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/cache@v5
        with:
          path: ~/.npm/_cacache
          key: npm-${{ runner.os }}-${{ github.job }}-${{ hashFiles('api/package-lock.json') }}
          restore-keys: npm-${{ runner.os }}-${{ github.job }}-
      - working-directory: api
        run: npm ci && npm test

  yarn:
    name: Yarn
    needs: npm
    runs-on: ubuntu-latest
    steps:
      - *checkout
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cache/yarn
            ~/.yarn/berry/cache
          key: yarn-${{ runner.os }}-${{ github.job }}-${{ hashFiles('web/yarn.lock') }}
          restore-keys: yarn-${{ runner.os }}-${{ github.job }}-
      - working-directory: web
        run: yarn install --frozen-lockfile

  pnpm:
    needs: yarn
    runs-on: ubuntu-latest
    steps:
      - *checkout
      - uses: actions/cache@v5
        with:
          path: ~/.local/share/pnpm/store
          key: pnpm-${{ runner.os }}-${{ github.job }}-${{ hashFiles('pnpm-lock.yaml') }}
          restore-keys: pnpm-${{ runner.os }}-${{ github.job }}-
      - run: pnpm install
