# Only vidann's own pods, at a site that already has PostgreSQL, Redis, MinIO and Airflow 3, and an archive on a share.

image:
  repository: registry.example.com/vidann
imagePullSecrets: [{name: registry-login}]

postgresql: {bundled: false, existingSecret: vidann-postgresql}
redis: {bundled: false, existingSecret: vidann-redis}
s3:
  bundled: false
  existingSecret: vidann-minio
  endpoint: https://minio.example.com
  library: s3://vidann/library
airflow: {bundled: false}

secretKeys: {database-url: uri}

sources: [s3://uploads, /videos/archive]
listener: {enabled: true}

# Airflow's workers must mount it at the same place.
extraVolumes:
  - {name: videos, persistentVolumeClaim: {claimName: videos, readOnly: true}}
extraVolumeMounts:
  - {name: videos, mountPath: /videos, readOnly: true}

shardNodes: {replicas: 2}
settings: {replicas: 2}

api: {existingSecret: vidann-api}
