{{- define "vidann.airflowOptions" }}
{{- $options := dict
      "AIRFLOW_ADMIN_USER" .Values.airflow.adminUser
      "REVIEW_PAGE_URL" (include "vidann.address" (list .Values.api.ingress 8000))
      "AIRFLOW__API__BASE_URL" (include "vidann.address" (list .Values.airflow.ingress 8080))
      "AIRFLOW__API__HOST" "0.0.0.0"
      "AIRFLOW__API__PORT" "8080"
      "AIRFLOW__CORE__EXECUTION_API_SERVER_URL" (printf "http://%s-airflow-api-server:8080/execution/" (include "vidann.fullname" .)) }}
{{- if .Values.airflow.ingress.enabled }}
{{- /* The ingress controller's address is not known, and its headers say whether the browser uses TLS. */}}
{{- $_ := set $options "FORWARDED_ALLOW_IPS" "*" }}
{{- $_ := set $options "AIRFLOW__FAB__COOKIE_SECURE" (not (empty .Values.airflow.ingress.tlsSecret)) }}
{{- end }}
{{- range $name, $value := mergeOverwrite $options .Values.airflow.options }}
{{ $name }}: {{ include "vidann.text" $value }}
{{- end }}
{{- end }}

{{- if .Values.airflow.bundled }}
{{- $airflow := .Values.airflow }}
apiVersion: v1
kind: ConfigMap
{{ include "vidann.metadata" (dict "root" $ "name" "airflow-options") }}
data:
  {{- include "vidann.airflowOptions" $ | trim | nindent 2 }}

{{- $api := dict "root" $ "name" "airflow-api-server" "values" $airflow.apiServer "needs" (list "airflow-database" "airflow-logs" "airflow-tokens")
      "port" 8080 "portName" "http" "serves" (list "airflow-api") "published" $airflow.ingress.enabled }}
---
{{ include "vidann.workload" $api }}
      {{- include "vidann.init" (list $api "airflow-wait") | nindent 6 }}
      containers:
        - name: api-server
          command: [airflow, api-server{{ if $airflow.ingress.enabled }}, --proxy-headers{{ end }}]
          ports: [{name: http, containerPort: 8080}]
          {{- include "vidann.container" $api | nindent 10 }}
          {{- include "vidann.probes" "httpGet: {path: /api/v2/monitor/health, port: http}" | nindent 10 }}
---
{{ include "vidann.service" $api }}

{{- $scheduler := dict "root" $ "name" "airflow-scheduler" "values" $airflow.scheduler "needs" (list "airflow-database" "airflow-broker" "airflow-tokens") }}
---
{{ include "vidann.workload" $scheduler }}
      {{- include "vidann.init" (list $scheduler "airflow-wait") | nindent 6 }}
      containers:
        - name: scheduler
          command: [airflow, scheduler, --skip-serve-logs]
          {{- include "vidann.container" $scheduler | nindent 10 }}
          {{- include "vidann.heartbeatProbes" "SchedulerJob" | nindent 10 }}

{{- $processor := dict "root" $ "name" "airflow-dag-processor" "values" $airflow.dagProcessor "needs" (list "airflow-database") }}
---
{{ include "vidann.workload" $processor }}
      {{- include "vidann.init" (list $processor "airflow-wait") | nindent 6 }}
      containers:
        - name: dag-processor
          command: [airflow, dag-processor]
          {{- include "vidann.container" $processor | nindent 10 }}
          {{- include "vidann.heartbeatProbes" "DagProcessorJob" | nindent 10 }}

{{- $worker := dict "root" $ "name" "airflow-worker" "values" $airflow.worker "port" 8793 "serves" (list "airflow-logs")
      "needs" (list "catalog" "broker" "store" "sources" "volumes" "airflow-database" "airflow-broker" "airflow-logs" "airflow-api") }}
---
{{ include "vidann.workload" $worker }}
      {{- include "vidann.init" (list $worker "airflow-wait" "wait") | nindent 6 }}
      containers:
        - name: worker
          command: [airflow, celery, worker, --without-mingle]
          ports: [{name: logs, containerPort: 8793}]
          {{- include "vidann.container" $worker | nindent 10 }}
          {{- include "vidann.probes" "tcpSocket: {port: logs}" | nindent 10 }}
        - name: history
          command: [python, -m, workers, airflow-history]
          {{- include "vidann.container" (dict "root" $ "values" $airflow.history "needs" (list "airflow-database")) | nindent 10 }}
{{ include "vidann.openPort" $worker }}

{{ include "vidann.ingress" (list $api $airflow.ingress) }}
{{- end }}

{{- /*
Ready after its first heartbeat, and restarted after five minutes without one. Takes the type of job.
It is seldom run, since it takes two seconds of CPU.
*/}}
{{- define "vidann.heartbeatProbes" -}}
{{- $check := list "airflow" "jobs" "check" "--local" "--job-type" . | toJson -}}
startupProbe: {exec: {command: {{ $check }}}, periodSeconds: 20, timeoutSeconds: 50, failureThreshold: 15}
livenessProbe: {exec: {command: {{ $check }}}, periodSeconds: 60, timeoutSeconds: 50, failureThreshold: 5}
{{- end }}
