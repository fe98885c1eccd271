# docs/operating.md explains the variables and the profiles.
name: relgrid

x-image: &image
  image: relgrid:local
  pull_policy: never
  init: true
  restart: unless-stopped

x-volumes: &volumes
  - kg_cache:/kg_cache
  - ${RELGRID_WORK:-.}:/work

x-login: &login relgrid:${RELGRID_PASSWORD:?choose a password for Prefect's UI and API}
x-database-password: &database-password ${POSTGRES_PASSWORD:?choose a password for the database}

x-probe: &probe
  interval: 30s
  timeout: 20s
  start_period: 3m
  start_interval: 3s

x-dask-health: &dask-health
  <<: *probe
  test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8787/health')"]

x-runner: &runner
  <<: *image
  command: [relgrid, up, "${RELGRID_CONFIG:-relgrid.toml}", --api, "http://server:4200/api"]
  environment:
    PREFECT_API_URL: http://server:4200/api
    PREFECT_API_AUTH_STRING: *login
  volumes: *volumes
  stop_grace_period: 1m
  depends_on:
    server:
      condition: service_healthy
  healthcheck:
    <<: *probe
    test: [CMD-SHELL, "prefect deployment inspect build-kg/build-kg --output json | grep -q '\"READY\"'"]

services:
  database:
    image: postgres:17-alpine
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: *database-password
    volumes:
      - database:/var/lib/postgresql/data
    networks: [storage]
    healthcheck:
      <<: *probe
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, prefect]

  # The one service that builds the image. Two builds of one tag at once can fail.
  server:
    <<: *image
    build:
      context: .
      args:
        UID: ${RELGRID_UID:-1000}
    command: [relgrid, up, --server-only, --host, 0.0.0.0, --port, "4200"]
    environment:
      PREFECT_SERVER_API_AUTH_STRING: *login
      PREFECT_SERVER_DATABASE_DRIVER: postgresql+asyncpg
      PREFECT_SERVER_DATABASE_HOST: database
      PREFECT_SERVER_DATABASE_PORT: "5432"
      PREFECT_SERVER_DATABASE_NAME: prefect
      PREFECT_SERVER_DATABASE_USER: prefect
      PREFECT_SERVER_DATABASE_PASSWORD: *database-password
    ports:
      - 127.0.0.1:${RELGRID_PORT:-4200}:4200
    networks: [default, storage]
    depends_on:
      database:
        condition: service_healthy
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:4200/api/health')"]

  runner:
    <<: *runner
    # The empty name is "no profile". Under `gpu` this runner stays off, and so takes no run.
    profiles: ["", dask]

  runner-gpu:
    <<: *runner
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu] }

  # Dask has no password, so none of its ports is published.
  dask-scheduler:
    <<: *image
    profiles: [dask]
    command: [dask, scheduler, --host, dask-scheduler, --port, "8786", --dashboard-address, "127.0.0.1:8787"]
    depends_on: [server]
    healthcheck: *dask-health

  dask-worker:
    <<: *image
    profiles: [dask]
    command:
      [dask, worker, "tcp://dask-scheduler:8786", --nthreads, "1", --memory-limit, "0", --dashboard-address, "127.0.0.1:8787"]
    volumes: *volumes
    deploy:
      replicas: ${RELGRID_WORKERS:-2}
    depends_on:
      dask-scheduler:
        condition: service_healthy
    healthcheck: *dask-health

networks:
  storage:
    internal: true

volumes:
  database:
  kg_cache:
