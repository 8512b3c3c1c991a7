{{- $values := .Values.metrics }}
{{- $metrics := dict "root" $ "name" "metrics" "values" $values "needs" (list "catalog" "broker") "port" 9410 "portName" "metrics" "published" $values.serviceMonitor.enabled }}
{{- /* It has no init container, because it must report a server that is down. */}}
{{ include "vidann.workload" $metrics }}
      containers:
        - name: metrics
          command: [python, -m, workers, metrics, --host, 0.0.0.0, --port, "9410"]
          ports: [{name: metrics, containerPort: 9410}]
          {{- include "vidann.container" $metrics | nindent 10 }}
          {{- include "vidann.probes" "tcpSocket: {port: metrics}" | nindent 10 }}
---
{{ include "vidann.service" $metrics }}
{{- if $values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "vidann.metadata" $metrics }}
    {{- with $values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "vidann.selectorLabels" $metrics | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ $values.serviceMonitor.interval }}
      {{- /* Or the target's `service` label would replace that of vidann_up. */}}
      honorLabels: true
{{- end }}
{{- if $values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "vidann.metadata" $metrics }}
    {{- with $values.prometheusRule.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
