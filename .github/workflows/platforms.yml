# What .ci/run cannot show on one Linux machine without a Docker engine.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  macos:
    name: macOS, Node ${{ matrix.node }}
    runs-on: macos-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: git lfs version || brew install git-lfs
      - id: install
        run: npm ci
      # Its first step fetches Temporal from temporal.io, as a person's first start does.
      - name: The core
        run: npm test
      - name: The sandbox
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: npm run test:services -- services/sandbox services/repositories

  compose:
    name: Docker Compose
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      SUPER_AGENT_TOKEN: token-of-this-run
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Set up as a person would, with a key as a path, a model on the host and no workspace folder
        run: |
          openssl genrsa -out ~/app.pem 2048
          cat > .env <<'END'
          SUPER_AGENT_MODEL=stand-in
          OPENAI_BASE_URL=http://localhost:18080/v1
          GITHUB_API_URL=http://host.docker.internal:18080/api/v3
          GITHUB_APP_ID=1
          GITHUB_APP_PRIVATE_KEY=~/app.pem
          END
          mkdir -p "$RUNNER_TEMP/model/v1"
          echo '{"data":[]}' > "$RUNNER_TEMP/model/v1/models"
          python3 -m http.server 18080 --directory "$RUNNER_TEMP/model" > "$RUNNER_TEMP/model.log" 2>&1 &
      - run: docker compose up --build --detach
      - name: It becomes ready, and its daemon comes online
        run: |
          curl --fail --silent --show-error --retry 60 --retry-delay 3 --retry-all-errors http://127.0.0.1:7400/readyz
          timeout 120 sh -c 'until docker compose exec -T api super-agent machine list | grep online; do sleep 2; done'
      - name: Commands can write to the workspace and use Git LFS, and see no key
        run: docker compose exec -T daemon sh -ec 'touch /workspace/probe; git lfs version; test ! -e /keys'
      - name: A message reaches the model on the host
        run: |
          curl --fail --silent --show-error -H "Authorization: Bearer $SUPER_AGENT_TOKEN" \
            --json '{"text":"hello"}' http://127.0.0.1:7400/v1/messages
          timeout 120 sh -c "until grep 'POST /v1/' '$RUNNER_TEMP/model.log'; do sleep 2; done"
      - if: ${{ failure() }}
        run: docker compose logs --no-color
      - if: ${{ always() }}
        run: docker compose down --volumes
