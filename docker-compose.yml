# Super-agent on a server. Put the model in .env (see .env.example), then:
#   WORKSPACE=/path/to/repository docker compose up --build --detach
#   docker compose exec api super-agent chat
name: super-agent

x-part: &part
  build: .
  init: true
  restart: unless-stopped
  # The two durations add up, so a part has ten seconds more than it may take to drain.
  stop_grace_period: ${SUPER_AGENT_DRAIN_SECONDS:-60}s10s

# Docker on Linux resolves host.docker.internal only with this entry. The daemon does not get it, because commands run there.
x-server: &server
  <<: *part
  extra_hosts: ['host.docker.internal:host-gateway']
  # .env holds the secrets of providers, channels and MCP servers. The API needs them too, to redact them from what it stores.
  env_file: [{ path: .env, required: false }]

x-prepared: &prepared
  prepare: { condition: service_completed_successfully }

x-after-stores: &after-stores
  <<: *prepared
  postgres: { condition: service_started }
  temporal: { condition: service_started }

# For a Temporal other than this stack's own, which is used unless TEMPORAL_ADDRESS names another host.
x-temporal-files: &temporal-files
  TEMPORAL_TLS_CLIENT_CERT_PATH: ${TEMPORAL_TLS_CLIENT_CERT_PATH:-}
  TEMPORAL_TLS_CLIENT_KEY_PATH: ${TEMPORAL_TLS_CLIENT_KEY_PATH:-}
  TEMPORAL_TLS_SERVER_CA_CERT_PATH: ${TEMPORAL_TLS_SERVER_CA_CERT_PATH:-}
  TEMPORAL_TLS_CERT: ${TEMPORAL_TLS_CERT:-}
  TEMPORAL_TLS_KEY: ${TEMPORAL_TLS_KEY:-}
  TEMPORAL_TLS_CA: ${TEMPORAL_TLS_CA:-}

x-stores: &stores
  <<: *temporal-files
  DATABASE_URL: postgres://agent:${POSTGRES_PASSWORD:-agent}@postgres/agent
  OWN_TEMPORAL: temporal:7233
  TEMPORAL_ADDRESS: ${TEMPORAL_ADDRESS:-temporal:7233}
  TEMPORAL_NAMESPACE: ${TEMPORAL_NAMESPACE:-}
  TEMPORAL_API_KEY: ${TEMPORAL_API_KEY:-}
  TEMPORAL_TLS: ${TEMPORAL_TLS:-}
  TEMPORAL_TLS_SERVER_NAME: ${TEMPORAL_TLS_SERVER_NAME:-}
  TEMPORAL_TLS_CLIENT_CERT_DATA: ${TEMPORAL_TLS_CLIENT_CERT_DATA:-}
  TEMPORAL_TLS_CLIENT_KEY_DATA: ${TEMPORAL_TLS_CLIENT_KEY_DATA:-}
  TEMPORAL_TLS_SERVER_CA_CERT_DATA: ${TEMPORAL_TLS_SERVER_CA_CERT_DATA:-}
  TEMPORAL_TLS_CERT_DATA: ${TEMPORAL_TLS_CERT_DATA:-}
  TEMPORAL_TLS_KEY_DATA: ${TEMPORAL_TLS_KEY_DATA:-}
  TEMPORAL_TLS_CA_DATA: ${TEMPORAL_TLS_CA_DATA:-}
  SUPER_AGENT_DRAIN_SECONDS: ${SUPER_AGENT_DRAIN_SECONDS:-}
  # What "localhost" stands for in the address of a model or a proxy.
  LOOPBACK_HOST: host.docker.internal

services:
  # This service hands a new workspace to the parts' user, copies the keys that .env gives as paths, and exits.
  prepare:
    build: .
    entrypoint: [super-agent-prepare]
    user: root
    network_mode: none
    env_file: [{ path: .env, required: false }]
    environment:
      <<: *temporal-files
      HOST_HOME: ${HOME:-}
      KEYS_FOLDER: ${KEYS_FOLDER:-${HOME:-.}}
    volumes:
      - keys:/keys
      - .:/host/project:ro
      - ${KEYS_FOLDER:-${HOME:-.}}:/host/keys:ro
      - ${WORKSPACE:-./workspace}:/host/workspace

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: agent
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-agent}
    volumes: [postgres:/var/lib/postgresql/data]
    networks: [store]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, agent]
      interval: 2s
      retries: 30

  # Temporal and its UI have no authentication: never publish them beyond loopback.
  temporal:
    image: temporalio/auto-setup:1.29.1
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: agent
      POSTGRES_PWD: ${POSTGRES_PASSWORD:-agent}
      DEFAULT_NAMESPACE: ${TEMPORAL_NAMESPACE:-default}
      BIND_ON_IP: 0.0.0.0
      TEMPORAL_BROADCAST_ADDRESS: 127.0.0.1
    ports: ['127.0.0.1:7401:7233']
    networks: [default, store]
    depends_on:
      postgres: { condition: service_healthy }

  temporal-ui:
    image: temporalio/ui:2.34.0
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ['127.0.0.1:7402:8080']
    depends_on: [temporal]

  api:
    <<: *server
    command: [api, --first-run]
    environment:
      <<: *stores
      TEMPORAL_UI_URL: ${TEMPORAL_UI_URL:-http://127.0.0.1:7402}
      SUPER_AGENT_HOST: 0.0.0.0
      SUPER_AGENT_HOME: /data
      SUPER_AGENT_TOKEN: ${SUPER_AGENT_TOKEN:-}
      SUPER_AGENT_GATEWAY_URL: ${SUPER_AGENT_GATEWAY_URL:-https://127.0.0.1:7403}
    ports:
      # Plain HTTP: put a proxy with TLS in front before you open it to others.
      - 127.0.0.1:7400:7400
      # The gateway has TLS of its own. Set GATEWAY_BIND=0.0.0.0 to let laptops join.
      - ${GATEWAY_BIND:-127.0.0.1}:7403:7403
    volumes: [api:/data, machine-token:/data/machine, keys:/keys:ro]
    networks: [default, store, machines]
    depends_on: *after-stores

  worker:
    <<: *server
    command: [worker]
    environment: &models
      <<: *stores
      SUPER_AGENT_HOME: /data
      OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      ANTHROPIC_BASE_URL: ${ANTHROPIC_BASE_URL:-}
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
      SUPER_AGENT_MODEL: ${SUPER_AGENT_MODEL:-}
      SUPER_AGENT_ROUTER_MODEL: ${SUPER_AGENT_ROUTER_MODEL:-}
      SUPER_AGENT_WORKER_MODEL: ${SUPER_AGENT_WORKER_MODEL:-}
    volumes: [keys:/keys:ro]
    networks: [default, store]
    depends_on: *after-stores

  # The Watchdog depends on no other part, because it has to tell you that the others are down.
  watchdog:
    <<: *server
    command: [watchdog]
    environment:
      <<: *models
      SUPER_AGENT_URL: http://api:7400
      SUPER_AGENT_WATCHDOG_MODEL: ${SUPER_AGENT_WATCHDOG_MODEL:-}
      SUPER_AGENT_ALARM_URL: ${SUPER_AGENT_ALARM_URL:-}
    volumes: [watchdog:/data, keys:/keys:ro]
    networks: [default, store]
    depends_on: *prepared

  # Commands run here, so the daemon gets no secrets and no way to PostgreSQL or Temporal. The container is their sandbox.
  daemon:
    <<: *part
    command: [daemon, --local, --sandbox, 'off', --workspace, /workspace]
    environment:
      SUPER_AGENT_GATEWAY_URL: https://api:7403
      SUPER_AGENT_DRAIN_SECONDS: ${SUPER_AGENT_DRAIN_SECONDS:-}
    volumes:
      - daemon:/data
      - machine-token:/data/machine:ro
      - ${WORKSPACE:-./workspace}:/workspace
    networks: [machines]
    depends_on: [api]

networks:
  store:
  machines:

volumes:
  postgres:
  api:
  watchdog:
  daemon:
  machine-token:
  keys:
