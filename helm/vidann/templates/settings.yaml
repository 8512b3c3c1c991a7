{{- define "vidann.settings" }}
{{- $s3 := .Values.s3 }}
{{- $api := printf "%s-api" (include "vidann.fullname" .) }}
{{- $within := printf "%s.%s" $api .Release.Namespace }}
{{- $hosts := list $api $within (print $within ".svc") (print $within ".svc.cluster.local") .Values.api.ingress.host }}
{{- $settings := dict
      "allowed_hosts" (concat $hosts .Values.api.hosts | compact | join ",")
      "object_store" ($s3.library | default "s3://vidann/library")
      "s3_endpoint" ($s3.bundled | ternary (printf "http://%s-s3:8333" (include "vidann.fullname" .)) $s3.endpoint)
      "s3_region" $s3.region
      "sources" (join "\n" .Values.sources | default ($s3.bundled | ternary "s3://uploads" ""))
      "sources_s3_endpoint" .Values.sourcesS3.endpoint
      "sources_s3_region" .Values.sourcesS3.region }}
{{- range $name, $value := merge $settings .Values.settings }}
{{- if toString $value }}
VIDANN_{{ upper $name }}: {{ include "vidann.text" $value }}
{{- end }}
{{- end }}
{{- end }}

{{- /* `quote` alone would write a million as 1e+06. */}}
{{- define "vidann.text" }}{{ kindIs "string" . | ternary . (toJson .) | quote }}{{ end -}}

apiVersion: v1
kind: ConfigMap
{{ include "vidann.metadata" (dict "root" $ "name" "settings") }}
data:
  {{- include "vidann.settings" $ | trim | nindent 2 }}
