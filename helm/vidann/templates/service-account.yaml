{{- if not .Values.serviceAccount.existing }}
apiVersion: v1
kind: ServiceAccount
{{ include "vidann.metadata" (dict "root" $ "name" "storage") }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
automountServiceAccountToken: false
{{- end }}
