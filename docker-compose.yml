# `make up` writes the secrets to .env and starts this. docs/compose.md has the rest.
name: vidann

x-service: &service
  restart: unless-stopped
  security_opt: [no-new-privileges:true]
  logging: {driver: local}

x-image: &image
  <<: *service
  image: ${VIDANN_IMAGE:-vidann:0.1.0}
  pull_policy: ${VIDANN_PULL_POLICY:-never}
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  depends_on:
    setup: {condition: service_completed_successfully}

x-settings: &settings
  VIDANN_DATABASE_URL: postgresql://vidann:${POSTGRES_PASSWORD:?run make up, which writes .env}@postgres:5432/vidann
  VIDANN_BROKER_URL: redis://:${REDIS_PASSWORD:?run make up, which writes .env}@redis:6379/0
  VIDANN_OBJECT_STORE: ${VIDANN_OBJECT_STORE:-s3://vidann/library}
  VIDANN_S3_ENDPOINT: ${VIDANN_S3_ENDPOINT-http://s3:8333}
  VIDANN_S3_REGION: ${VIDANN_S3_REGION:-us-east-1}
  VIDANN_S3_ACCESS_KEY: ${VIDANN_S3_ACCESS_KEY?run make up, which writes .env}
  VIDANN_S3_SECRET_KEY: ${VIDANN_S3_SECRET_KEY?run make up, which writes .env}
  VIDANN_SOURCES: ${VIDANN_SOURCES-s3://uploads}
  VIDANN_REPLICAS: ${VIDANN_REPLICAS:-2}

x-airflow-settings: &airflow-settings
  AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://vidann:${POSTGRES_PASSWORD}@postgres:5432/airflow
  AIRFLOW__CELERY__RESULT_BACKEND: db+postgresql+psycopg2://vidann:${POSTGRES_PASSWORD}@postgres:5432/airflow
  AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD}@redis:6379/1
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://airflow-api-server:8080/execution/
  AIRFLOW__CORE__FERNET_KEY: ${AIRFLOW_FERNET_KEY:?run make up, which writes .env}
  REVIEW_PAGE_URL: ${REVIEW_PAGE_URL:-http://127.0.0.1:${API_PORT:-8000}}
  AIRFLOW__API__HOST: 0.0.0.0
  AIRFLOW__API__PORT: 8080
  AIRFLOW__API__BASE_URL: ${AIRFLOW_URL:-http://127.0.0.1:${AIRFLOW_PORT:-8080}}
  AIRFLOW__API__SECRET_KEY: ${AIRFLOW_SECRET_KEY:?run make up, which writes .env}
  AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_JWT_SECRET:?run make up, which writes .env}

x-vidann: &vidann
  <<: *image
  env_file: [{path: settings.env, required: false}]
  environment: *settings
  volumes: [cache:/data]

x-airflow: &airflow
  <<: *image
  environment: *airflow-settings
  volumes: [airflow:/data]

x-quick-check: &quick-check {interval: 5s, timeout: 5s, retries: 12, start_period: 60s}
# These start Python, so they run seldom once they have passed.
x-slow-check: &slow-check {interval: 60s, timeout: 30s, retries: 3, start_period: 300s, start_interval: 10s}

x-worker: &worker
  <<: *vidann
  # A worker finishes its task before it stops. If it is killed first, another does that task again.
  stop_grace_period: 10m
  healthcheck: {<<: *slow-check, test: [CMD, python, -m, workers, alive]}

services:
  postgres:
    <<: *service
    image: postgres:18.6
    environment:
      POSTGRES_USER: vidann
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
      POSTGRES_DB: vidann
    command: [postgres, --port=5432, --max_connections=200]
    shm_size: 256m
    ports: ["127.0.0.1:${POSTGRES_PORT:-15432}:5432"]
    volumes: [postgres:/var/lib/postgresql]
    healthcheck: {<<: *quick-check, test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, vidann]}

  redis:
    <<: *service
    image: redis:8.8.0
    # Messages are only nudges, so nothing is saved.
    command: [redis-server, --bind, 0.0.0.0, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck: {<<: *quick-check, test: [CMD, redis-cli, -e, -p, "6379", ping]}

  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    user: 1000:1000
    entrypoint: [weed]
    # Its master, volume server and filer have no login, so only S3 listens beyond the container.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.port=9333
      - -master.volumeSizeLimitMB=1024
      - -volume.port=8380
      - -volume.max=0
      - -filer.port=8888
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: ${VIDANN_S3_ACCESS_KEY}
      AWS_SECRET_ACCESS_KEY: ${VIDANN_S3_SECRET_KEY}
      # By default a bucket reserves seven volumes of 1 GB at a time, which on a small disk leaves the next none.
      WEED_MASTER_VOLUME_GROWTH_COPY_1: 1
    ports: ["127.0.0.1:${S3_PORT:-8333}:8333"]
    volumes: [s3:/data]
    stop_grace_period: 30s
    healthcheck: {<<: *quick-check, test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]}

  setup:
    <<: *vidann
    build: .
    restart: "no"
    command:
      - sh
      - -ec
      - python -m workers setup --create-source-buckets; python -m workers models; python -m workers airflow-setup
    environment:
      <<: [*settings, *airflow-settings]
      AIRFLOW_ADMIN_USER: ${AIRFLOW_ADMIN_USER:-admin}
      AIRFLOW_ADMIN_PASSWORD: ${AIRFLOW_ADMIN_PASSWORD:?run make up, which writes .env}
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
      s3: {condition: service_healthy, required: false}

  worker:
    <<: *worker
    command: [python, -m, workers, work]

  # Long backfill videos can fill the other workers, and must not hold up an upload.
  live-worker:
    <<: *worker
    command: [python, -m, workers, work, --queues, "live,annotate"]
    environment: {<<: *settings, VIDANN_PROCESSES: 1}

  node-a:
    <<: *vidann
    command: [python, -m, workers, node, a]
    healthcheck: {<<: *slow-check, test: [CMD, python, -m, workers, node-ready, a]}

  node-b:
    <<: *vidann
    command: [python, -m, workers, node, b]
    healthcheck: {<<: *slow-check, test: [CMD, python, -m, workers, node-ready, b]}

  api:
    <<: *vidann
    command: [vidann, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *settings
      VIDANN_API_TOKEN: ${VIDANN_API_TOKEN:?run make up, which writes .env}
      VIDANN_ALLOWED_HOSTS: ${VIDANN_ALLOWED_HOSTS:-api}
    ports: ["127.0.0.1:${API_PORT:-8000}:8000"]
    healthcheck:
      <<: *slow-check
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/health')"]

  metrics:
    <<: *vidann
    command: [python, -m, workers, metrics, --host, 0.0.0.0, --port, "9410"]
    ports: ["127.0.0.1:${METRICS_PORT:-9410}:9410"]
    healthcheck:
      <<: *slow-check
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:9410/metrics')"]

  airflow-api-server:
    <<: *airflow
    command: [airflow, api-server]
    ports: ["127.0.0.1:${AIRFLOW_PORT:-8080}:8080"]
    healthcheck:
      <<: *slow-check
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8080/api/v2/monitor/health')"]

  airflow-dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]
    healthcheck: {<<: *slow-check, test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local]}

  # Airflow's components share one folder of logs, and so need no ports to serve them on.
  airflow-scheduler:
    <<: *airflow
    command: [airflow, scheduler, --skip-serve-logs]
    healthcheck: {<<: *slow-check, test: [CMD, airflow, jobs, check, --job-type, SchedulerJob, --local]}

  airflow-worker:
    <<: *airflow
    command: [airflow, celery, worker, --skip-serve-logs, --without-mingle, --pid, /tmp/airflow-worker.pid]
    env_file: [{path: settings.env, required: false}]
    environment: {<<: [*settings, *airflow-settings]}
    stop_grace_period: 1m
    depends_on:
      airflow-api-server: {condition: service_healthy}
    healthcheck:
      <<: *slow-check
      test: [CMD, celery, --app, airflow.providers.celery.executors.celery_executor.app, inspect, ping, --timeout, "10"]

  airflow-history:
    <<: *airflow
    command: [python, -m, workers, airflow-history]

volumes:
  postgres:
  s3:
  cache: # Models and copies of snapshots. Safe to delete.
  airflow: # Task logs.
