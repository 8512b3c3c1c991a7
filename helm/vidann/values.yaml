# These values install a trial, with every server bundled. values-production.yaml is a worked production file.
# No password goes in values: each is generated, or read from the Secret that an `existingSecret` names.

image:
  repository: vidann # None is published. Build the Dockerfile and push it.
  tag: "" # By default, the chart's appVersion.
  pullPolicy: IfNotPresent
imagePullSecrets: [] # [{name: registry-login}]

# The buckets, manifests and mounted folders that are ingested. With the bundled S3, the default is s3://uploads.
sources: []
# Only if the uploads are on another server than the library, or have another login.
sourcesS3:
  endpoint: ""
  region: ""
  existingSecret: "" # Keys: sources-s3-access-key, sources-s3-secret-key.

# vidann's settings, in lower case and without VIDANN_. For example: {encoder: dinov2, top: 15}
settings: {}

# A share of videos, or a folder of model files. Mounted wherever sources are read, by user 10001.
extraVolumes: []
extraVolumeMounts: []

# Used only by the pods that reach the object store. Annotate it for workload identity.
serviceAccount:
  existing: ""
  annotations: {}

# What your Secrets call a key, if not what the chart calls it. For example: {database-url: uri}
secretKeys: {}

# For every pod. Each component below takes the same keys: its maps are merged with these, and its lists replace them.
pods:
  labels: {}
  annotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  spread: {} # {TOPOLOGY KEY: ScheduleAnyway or DoNotSchedule}
  priorityClassName: ""
  # No fsGroup, for which Kubernetes would change the group and mode of every file on a share of videos.
  securityContext: {runAsUser: 10001, runAsGroup: 10001}
  terminationGracePeriodSeconds: 30
  env: [] # Not given to the bundled servers.

# Decode videos, rebuild and annotate. A worker that is told to stop finishes its tasks within the grace period.
workers:
  replicas: 1
  processes: 1
  queues: [extract, live, build, annotate]
  terminationGracePeriodSeconds: 600
  resources:
    requests: {cpu: 1, memory: 1280Mi} # 256Mi, and a core and 1Gi for each process.
    limits: {memory: 6Gi} # With room for one decoder at its own limit.
  autoscaling: &autoscaling # Needs KEDA, and metrics.serviceMonitor.
    enabled: false
    prometheus: "" # Its address.
    minReplicas: 1
    maxReplicas: 10
    backlogPerReplica: 200 # Videos that wait for extraction.

# Keeps uploads moving while long backfill videos fill the others.
liveWorkers:
  replicas: 1
  processes: 1
  queues: [live, annotate]
  terminationGracePeriodSeconds: 600
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 5Gi}

gpuWorkers:
  enabled: false
  imageTag: "" # Of an image that was built for a GPU.
  replicas: 1
  processes: 4
  queues: [extract]
  terminationGracePeriodSeconds: 600
  tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
  resources:
    requests: {cpu: 4, memory: 8Gi}
    limits: {memory: 16Gi, nvidia.com/gpu: 1}
  autoscaling: *autoscaling

# Hold the index in memory. `settings.replicas` is how many of them hold each shard.
shardNodes:
  replicas: 1
  processes: 2
  spread: {kubernetes.io/hostname: ScheduleAnyway, topology.kubernetes.io/zone: ScheduleAnyway}
  resources:
    requests: {cpu: 100m, memory: 512Mi} # Add its shards, by docs/shard-nodes.md.
    limits: {memory: 4Gi}

# Ingests uploads as MinIO announces them. Other servers' buckets are only listed.
listener:
  enabled: false
  resources:
    requests: {cpu: 20m, memory: 256Mi}
    limits: {memory: 512Mi}

# The HTTP API and the review page.
api:
  replicas: 1
  processes: 1 # Decoders, for searches and suggestions from a file.
  existingSecret: "" # Key: api-token.
  hosts: [] # Other names by which it is reached than its Service's and its Ingress's.
  ingress: # Let the controller pass bodies of settings.upload_limit_mb.
    enabled: false
    host: ""
    className: ""
    tlsSecret: ""
    annotations: {}
  allowFrom: [] # Your applications' pods.
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 6Gi} # With room for one decoder at its own limit.

metrics:
  resources:
    requests: {cpu: 10m, memory: 160Mi}
    limits: {memory: 512Mi}
  allowFrom: []
  serviceMonitor: {enabled: false, interval: 30s, labels: {}} # Both need the Prometheus Operator.
  prometheusRule: {enabled: false, labels: {}}

# The Jobs that migrate the databases.
setup:
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}

# The pod of `helm test`, which loads the encoder.
doctor:
  resources:
    requests: {cpu: 100m, memory: 1Gi}
    limits: {memory: 4Gi}

airflow:
  bundled: true # false: an Airflow 3 of your own runs the DAGs.
  existingSecret: "" # Keys: airflow-admin-password, airflow-fernet-key, airflow-api-secret, airflow-jwt-secret.
  adminUser: admin
  options: {} # {AIRFLOW__SECTION__OPTION: value}
  ingress:
    enabled: false
    host: ""
    className: ""
    tlsSecret: ""
    annotations: {}
  apiServer:
    replicas: 1
    allowFrom: []
    resources: &airflow
      requests: {cpu: 100m, memory: 512Mi}
      limits: {memory: 1536Mi}
  scheduler:
    replicas: 1
    resources: *airflow
  dagProcessor:
    resources: *airflow
  worker:
    replicas: 1
    terminationGracePeriodSeconds: 120 # Its tasks only wait for vidann's workers, and the next run takes up their work.
    resources:
      requests: {cpu: 100m, memory: 768Mi}
      limits: {memory: 4Gi}
  history: # Beside each worker.
    resources:
      requests: {cpu: 10m, memory: 64Mi}
      limits: {memory: 1Gi}

# The bundled servers are for a trial: each has one replica, no TLS and no backup.
postgresql:
  bundled: true
  existingSecret: "" # Keys: postgresql-password if bundled. Otherwise database-url and airflow-database-url.
  image: postgres:18.6
  storage: {size: 10Gi, className: ""}
  securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
  allowFrom: []
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}

redis:
  bundled: true
  existingSecret: "" # Keys: redis-password if bundled. Otherwise broker-url and airflow-broker-url.
  image: redis:8.8.0
  securityContext: {runAsUser: 999, runAsGroup: 999}
  allowFrom: []
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {memory: 1Gi}

s3:
  bundled: true
  existingSecret: "" # Keys: s3-access-key, s3-secret-key. An external server without it means workload identity.
  library: "" # s3://BUCKET/PREFIX. With the bundled server, the default is s3://vidann/library.
  endpoint: "" # Of an external server that is not AWS.
  region: us-east-1
  image: chrislusf/seaweedfs:4.18
  storage: {size: 50Gi, className: ""}
  securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
  allowFrom: []
  resources:
    requests: {cpu: 100m, memory: 384Mi}
    limits: {memory: 2Gi}

# A port is open only to the pods that use it, and to the NetworkPolicy peers in its component's `allowFrom`.
networkPolicy:
  enabled: true
  egress: [] # Any rule here confines the pods to the release, DNS and these rules.
