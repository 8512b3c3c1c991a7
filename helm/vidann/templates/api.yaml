{{- $api := dict "root" $ "name" "api" "values" .Values.api "port" 8000 "portName" "http" "published" .Values.api.ingress.enabled
      "needs" (list "catalog" "broker" "store" "sources" "volumes" "api-token") }}
{{ include "vidann.workload" $api }}
      {{- include "vidann.init" (list $api "wait" "models") | nindent 6 }}
      containers:
        - name: api
          command: [vidann, serve, --host, 0.0.0.0, --port, "8000"]
          ports: [{name: http, containerPort: 8000}]
          {{- include "vidann.container" $api | nindent 10 }}
          {{- include "vidann.probes" "httpGet: {path: /health, port: http}" | nindent 10 }}
---
{{ include "vidann.service" $api }}
{{ include "vidann.ingress" (list $api .Values.api.ingress) }}
