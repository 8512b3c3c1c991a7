{{/*
A Service for the component's `port`, and the policy that opens it. The port is open to the release's pods that have one
of the needs in `serves`, and to the peers in `allowFrom`. If there are none, a `published` port is open to all.
*/}}
{{- define "vidann.service" -}}
apiVersion: v1
kind: Service
{{ include "vidann.metadata" . }}
spec:
  selector:
    {{- include "vidann.selectorLabels" . | nindent 4 }}
  ports:
    - {name: {{ .portName }}, port: {{ .port }}, targetPort: {{ .portName }}}
{{ include "vidann.openPort" . }}
{{- end }}

{{- define "vidann.openPort" -}}
{{- if and .root.Values.networkPolicy.enabled (or .serves .values.allowFrom .published) -}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "vidann.metadata" . }}
spec:
  podSelector:
    matchLabels:
      {{- include "vidann.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: {{ .port }}}]
      {{- if or .values.allowFrom (not .published) }}
      from:
        {{- range .serves }}
        - podSelector:
            matchLabels:
              {{- include "vidann.releaseLabels" $.root | nindent 14 }}
              needs.vidann/{{ . }}: "true"
        {{- end }}
        {{- with .values.allowFrom }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- end }}
{{- end }}
{{- end }}

{{/* Takes (list COMPONENT INGRESS-VALUES). */}}
{{- define "vidann.ingress" -}}
{{- $component := first . }}
{{- with last . }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "vidann.metadata" $component }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls: [{hosts: [{{ quote .host }}], secretName: {{ .tlsSecret }}}]
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "vidann.name" $component }}, port: {name: http}}
{{- end }}
{{- end }}
{{- end }}
