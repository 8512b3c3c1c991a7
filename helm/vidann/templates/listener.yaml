{{- if .Values.listener.enabled }}
{{- $listener := dict "root" $ "name" "listener" "values" .Values.listener "needs" (list "catalog" "broker" "store" "sources")
      "strategy" (dict "type" "Recreate") }}
{{ include "vidann.workload" $listener }}
      {{- include "vidann.init" (list $listener "wait") | nindent 6 }}
      containers:
        - name: listener
          command: [python, -m, workers, listen]
          {{- include "vidann.container" $listener | nindent 10 }}
{{- end }}
