# Uses your MinIO, or AWS, in place of the bundled S3 server. docs/compose.md says what to put in .env.
services:
  s3:
    profiles: [unused]

  setup:
    command: [sh, -ec, python -m workers setup; python -m workers models; python -m workers airflow-setup]

  # Only MinIO announces uploads. With another server, the scheduled listing finds them.
  listener:
    extends: {file: docker-compose.yml, service: metrics}
    profiles: [minio]
    command: [python, -m, workers, listen]
    ports: !reset []
    healthcheck: !reset null
