{{- /* Values that contradict each other. values.schema.json checks each one alone. */}}
{{- with .Values }}

{{- range $section, $keys := dict "postgresql" "database-url" "redis" "broker-url" }}
  {{- $server := index $.Values $section }}
  {{- if not (or $server.bundled $server.existingSecret) }}
    {{- fail (printf "%s is not bundled, so set %s.existingSecret to a Secret with the key %s and, for the bundled Airflow, airflow-%s." $section $section $keys $keys) }}
  {{- end }}
{{- end }}

{{- if not (or .s3.bundled .s3.library) }}
  {{- fail "s3 is not bundled, so set s3.library to s3://BUCKET/PREFIX." }}
{{- end }}
{{- if and .s3.bundled .s3.endpoint }}
  {{- fail "s3.endpoint is for an external server. Set s3.bundled to false, or remove it." }}
{{- end }}
{{- if and .s3.bundled (not .sourcesS3.endpoint) }}
  {{- if .listener.enabled }}
    {{- fail "The bundled S3 server announces no uploads. Turn listener.enabled off, or set sourcesS3.endpoint to a MinIO server." }}
  {{- else if .sourcesS3.existingSecret }}
    {{- fail "sourcesS3.existingSecret would be sent to the bundled S3 server. Set sourcesS3.endpoint." }}
  {{- end }}
{{- end }}

{{- range $path := .sources }}
  {{- $found := hasPrefix "s3://" $path }}
  {{- range $.Values.extraVolumeMounts }}
    {{- $found = or $found (hasPrefix (print (trimSuffix "/" .mountPath) "/") (print $path "/")) }}
  {{- end }}
  {{- if not $found }}
    {{- fail (printf "No pod can read %s. Mount it with extraVolumes and extraVolumeMounts." $path) }}
  {{- end }}
{{- end }}

{{- if gt (int (.settings.replicas | default 1)) (int .shardNodes.replicas) }}
  {{- fail "settings.replicas is how many nodes hold each shard, so shardNodes.replicas must be at least as many." }}
{{- end }}

{{- $served := list }}
{{- range $section := list "workers" "liveWorkers" "gpuWorkers" }}
  {{- $pool := index $.Values $section }}
  {{- if dig "enabled" true $pool }}
    {{- $scaling := $pool.autoscaling | default dict }}
    {{- if or $pool.replicas $scaling.enabled }}
      {{- $served = concat $served $pool.queues }}
    {{- end }}
    {{- if and $scaling.enabled (not (and $scaling.prometheus $.Values.metrics.serviceMonitor.enabled)) }}
      {{- fail (printf "%s.autoscaling reads the backlog from Prometheus. Set its `prometheus` to that address, and turn metrics.serviceMonitor.enabled on." $section) }}
    {{- end }}
    {{- if and $scaling.enabled (gt (int $scaling.minReplicas) (int $scaling.maxReplicas)) }}
      {{- fail (printf "%s.autoscaling.minReplicas is more than its maxReplicas." $section) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- range list "extract" "build" "annotate" }}
  {{- if not (has . $served) }}
    {{- fail (printf "No worker serves the queue %s. Add it to the queues of workers that have replicas." .) }}
  {{- end }}
{{- end }}
{{- if and .gpuWorkers.enabled (not .gpuWorkers.imageTag) }}
  {{- fail "The ordinary image cannot use a GPU. Set gpuWorkers.imageTag to one that was built for it." }}
{{- end }}

{{- if and .api.ingress.enabled (not .api.ingress.host) }}
  {{- fail "api.ingress needs api.ingress.host." }}
{{- end }}
{{- if and .airflow.ingress.enabled (not (and .airflow.bundled .airflow.ingress.host)) }}
  {{- fail "airflow.ingress needs the bundled Airflow, and airflow.ingress.host." }}
{{- end }}

{{- end }}
