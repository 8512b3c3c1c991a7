# A site on AWS: managed PostgreSQL and Redis, S3 by workload identity, and the bundled Airflow behind an Ingress.
# The cluster needs KEDA and the Prometheus Operator. docs/kubernetes.md has the Secret and the databases to make first.

image:
  repository: registry.example.com/vidann
  tag: 0.1.0

sources: [s3://example-uploads/videos]

settings:
  shards: 6
  replicas: 2 # A node can then stop without holding up a search.

postgresql: {bundled: false, existingSecret: vidann}
redis: {bundled: false, existingSecret: vidann}
s3:
  bundled: false
  library: s3://example-vidann/library
  region: eu-west-1

serviceAccount:
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/vidann

workers:
  processes: 4
  resources:
    requests: {cpu: 4, memory: 4352Mi, ephemeral-storage: 20Gi}
    limits: {memory: 12Gi}
  autoscaling:
    enabled: true
    prometheus: http://prometheus-operated.monitoring:9090
    minReplicas: 2
    maxReplicas: 20

liveWorkers:
  replicas: 2
  spread: {kubernetes.io/hostname: ScheduleAnyway}

# For 12 million points, by the formula in docs/shard-nodes.md: 2 snapshots of 4 shards of 0.8 GB, and 0.5 GB.
shardNodes:
  replicas: 4
  spread: {kubernetes.io/hostname: DoNotSchedule}
  resources:
    requests: {cpu: 2, memory: 7Gi, ephemeral-storage: 7Gi}
    limits: {memory: 10Gi}

api:
  replicas: 2
  existingSecret: vidann
  spread: {kubernetes.io/hostname: ScheduleAnyway}
  ingress:
    enabled: true
    host: vidann.example.com
    className: traefik
    tlsSecret: vidann-tls
  allowFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: traefik}}

metrics:
  serviceMonitor: {enabled: true, labels: {release: prometheus}}
  prometheusRule: {enabled: true, labels: {release: prometheus}}
  allowFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}

airflow:
  existingSecret: vidann
  ingress:
    enabled: true
    host: vidann-airflow.example.com
    className: traefik
    tlsSecret: vidann-airflow-tls
  apiServer:
    replicas: 2
    spread: {kubernetes.io/hostname: ScheduleAnyway}
    allowFrom:
      - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: traefik}}
  scheduler:
    replicas: 2
    spread: {kubernetes.io/hostname: ScheduleAnyway}

networkPolicy:
  egress:
    - to: [{ipBlock: {cidr: 10.0.0.0/16}}] # The databases' network.
      ports: [{port: 5432}, {port: 6379}]
    - ports: [{port: 443}] # S3, STS and, once, the model hub.
