{{/*
Most named templates take a component, which is a dict of:
  root    the chart's `$`
  name    its objects are called RELEASE-vidann-NAME
  values  its section of the values
  needs   what it may reach, which decides its secrets, its service account and its network access (see _secrets.tpl)
*/}}

{{/* Cut so that the longest name of a Job still fits in a label. */}}
{{- define "vidann.fullname" -}}
{{ contains "vidann" .Release.Name | ternary .Release.Name (print .Release.Name "-vidann") | trunc 38 | trimSuffix "-" }}
{{- end }}

{{- define "vidann.name" -}}
{{ include "vidann.fullname" .root }}-{{ .name }}
{{- end }}

{{- define "vidann.releaseLabels" -}}
app.kubernetes.io/name: vidann
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{/* Selectors cannot be changed, so these hold nothing that an upgrade changes. */}}
{{- define "vidann.selectorLabels" -}}
{{ include "vidann.releaseLabels" .root }}
app.kubernetes.io/component: {{ .name }}
{{- end }}

{{/* Ends in its labels, so that the caller can add some. */}}
{{- define "vidann.metadata" -}}
metadata:
  name: {{ include "vidann.name" . }}{{ .suffix }}
  namespace: {{ quote .root.Release.Namespace }}
  labels:
    {{- include "vidann.selectorLabels" . | nindent 4 }}
    app.kubernetes.io/version: {{ quote .root.Chart.AppVersion }}
    app.kubernetes.io/managed-by: {{ .root.Release.Service }}
    helm.sh/chart: {{ .root.Chart.Name }}-{{ .root.Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Where a browser finds a component. Takes (list INGRESS-VALUES PORT), the port being the one that is forwarded. */}}
{{- define "vidann.address" -}}
{{- $ingress := first . -}}
{{ $ingress.enabled | ternary (printf "http%s://%s" (empty $ingress.tlsSecret | ternary "" "s") $ingress.host) (printf "http://localhost:%d" (last .)) }}
{{- end }}
