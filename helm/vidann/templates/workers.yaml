{{- $pools := dict "worker" .Values.workers "live-worker" .Values.liveWorkers "gpu-worker" .Values.gpuWorkers }}
{{- range $name, $values := $pools }}
{{- if dig "enabled" true $values }}
{{- $worker := dict "root" $ "name" $name "values" $values "needs" (list "catalog" "broker" "store" "sources" "volumes") }}
{{- if eq $name "gpu-worker" }}
{{- /* A new pod may have no GPU until an old one has gone. */}}
{{- $_ := set $worker "strategy" (dict "rollingUpdate" (dict "maxSurge" 0 "maxUnavailable" 1)) }}
{{- end }}
---
{{ include "vidann.workload" $worker }}
      {{- include "vidann.init" (list $worker "wait" "models") | nindent 6 }}
      containers:
        - name: worker
          command: [python, -m, workers, work, --queues, {{ join "," $values.queues | quote }}]
          {{- include "vidann.container" $worker | nindent 10 }}
          {{- /* Not for liveness: it also fails while Redis is down, and a restart would lose the running tasks. */}}
          readinessProbe:
            {{- include "vidann.execProbe" (list "python" "-m" "workers" "alive") | nindent 12 }}
{{- if ($values.autoscaling).enabled }}
{{- $scraped := printf `namespace="%s",job="%s-metrics"` $.Release.Namespace (include "vidann.fullname" $) }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
{{ include "vidann.metadata" $worker }}
spec:
  scaleTargetRef: {name: {{ include "vidann.name" $worker }}}
  minReplicaCount: {{ $values.autoscaling.minReplicas }}
  maxReplicaCount: {{ $values.autoscaling.maxReplicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ quote $values.autoscaling.prometheus }}
        threshold: {{ include "vidann.text" $values.autoscaling.backlogPerReplica }}
        {{- /* Missing metrics are not an empty backlog, and a paused backfill needs no workers. */}}
        ignoreNullValues: "false"
        query: >-
          max(vidann_backlog_videos{ {{- $scraped }},step="extract",lane="live"})
          + max(vidann_backlog_videos{ {{- $scraped }},step="extract",lane="backfill"})
          * (1 - max(vidann_backfill_paused{ {{- $scraped }}}))
{{- end }}
{{- end }}
{{- end }}
