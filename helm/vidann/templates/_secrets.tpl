{{/* One variable from a Secret. Takes (list ROOT VARIABLE SECTION KEY); the section may name an existing Secret. */}}
{{- define "vidann.secret" }}
{{- $root := first . }}
{{- $existing := (index $root.Values (index . 2)).existingSecret }}
{{- $key := last . }}
- name: {{ index . 1 }}
  valueFrom:
    secretKeyRef:
      name: {{ $existing | default (print (include "vidann.fullname" $root) "-generated") }}
      key: {{ and $existing (get $root.Values.secretKeys $key) | default $key }}
{{- end }}

{{/*
The secrets of a container's needs, which are any of:
  catalog, broker, store, sources    vidann's servers, and the uploads' own login
  airflow-database, airflow-broker   Airflow's servers
  airflow-logs, airflow-tokens       the key that signs requests for logs, and that of logins and tasks
  airflow-admin, api-token           Airflow's first login, and the token of vidann's API
  airflow-api, volumes               the way to Airflow's API server, and the extra volumes; neither has a secret
*/}}
{{- define "vidann.secrets" }}
{{- $ := .root }}
{{- $needs := .needs }}
{{- $fullname := include "vidann.fullname" $ }}
{{- $postgresql := printf "vidann:$(POSTGRES_PASSWORD)@%s-postgresql:5432" $fullname }}
{{- $redis := printf "redis://:$(REDIS_PASSWORD)@%s-redis:6379" $fullname }}
{{- if and $.Values.postgresql.bundled (or (has "catalog" $needs) (has "airflow-database" $needs)) }}
{{- include "vidann.secret" (list $ "POSTGRES_PASSWORD" "postgresql" "postgresql-password") }}
{{- end }}
{{- if and $.Values.redis.bundled (or (has "broker" $needs) (has "airflow-broker" $needs)) }}
{{- include "vidann.secret" (list $ "REDIS_PASSWORD" "redis" "redis-password") }}
{{- end }}
{{- if has "catalog" $needs }}
{{- include "vidann.url" (list $ "VIDANN_DATABASE_URL" "postgresql" "database-url" (printf "postgresql://%s/vidann" $postgresql)) }}
{{- end }}
{{- if has "broker" $needs }}
{{- include "vidann.url" (list $ "VIDANN_BROKER_URL" "redis" "broker-url" (print $redis "/0")) }}
{{- end }}
{{- if and (has "store" $needs) (or $.Values.s3.bundled $.Values.s3.existingSecret) }}
{{- include "vidann.secret" (list $ "VIDANN_S3_ACCESS_KEY" "s3" "s3-access-key") }}
{{- include "vidann.secret" (list $ "VIDANN_S3_SECRET_KEY" "s3" "s3-secret-key") }}
{{- end }}
{{- if and (has "sources" $needs) $.Values.sourcesS3.existingSecret }}
{{- include "vidann.secret" (list $ "VIDANN_SOURCES_S3_ACCESS_KEY" "sourcesS3" "sources-s3-access-key") }}
{{- include "vidann.secret" (list $ "VIDANN_SOURCES_S3_SECRET_KEY" "sourcesS3" "sources-s3-secret-key") }}
{{- end }}
{{- if has "airflow-database" $needs }}
{{- include "vidann.url" (list $ "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN" "postgresql" "airflow-database-url" (printf "postgresql+psycopg2://%s/airflow" $postgresql)) }}
{{- include "vidann.secret" (list $ "AIRFLOW__CORE__FERNET_KEY" "airflow" "airflow-fernet-key") }}
{{- end }}
{{- if has "airflow-broker" $needs }}
{{- include "vidann.url" (list $ "AIRFLOW__CELERY__BROKER_URL" "redis" "airflow-broker-url" (print $redis "/1")) }}
- name: AIRFLOW__CELERY__RESULT_BACKEND
  value: db+$(AIRFLOW__DATABASE__SQL_ALCHEMY_CONN)
{{- end }}
{{- if has "airflow-logs" $needs }}
{{- include "vidann.secret" (list $ "AIRFLOW__API__SECRET_KEY" "airflow" "airflow-api-secret") }}
{{- end }}
{{- if has "airflow-tokens" $needs }}
{{- include "vidann.secret" (list $ "AIRFLOW__API_AUTH__JWT_SECRET" "airflow" "airflow-jwt-secret") }}
{{- end }}
{{- if has "api-token" $needs }}
{{- include "vidann.secret" (list $ "VIDANN_API_TOKEN" "api" "api-token") }}
{{- end }}
{{- if has "airflow-admin" $needs }}
{{- include "vidann.secret" (list $ "AIRFLOW_ADMIN_PASSWORD" "airflow" "airflow-admin-password") }}
{{- end }}
{{- end }}

{{/* A server's address. Takes what vidann.secret takes, for an external server, and then the bundled one's address. */}}
{{- define "vidann.url" }}
{{- if (index (first .).Values (index . 2)).bundled }}
- name: {{ index . 1 }}
  value: {{ last . }}
{{- else }}
{{- include "vidann.secret" (initial .) }}
{{- end }}
{{- end }}

{{/* The command that prints a secret. Takes (list ROOT SECTION KEY). */}}
{{- define "vidann.readSecret" -}}
{{- $ref := (include "vidann.secret" (list (first .) "UNUSED" (index . 1) (last .)) | fromYamlArray | first).valueFrom.secretKeyRef -}}
kubectl -n {{ (first .).Release.Namespace }} get secret {{ $ref.name }} -o jsonpath='{.data.{{ $ref.key | replace "." "\\." }}}' | base64 -d
{{- end }}
