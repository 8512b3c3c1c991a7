{{- /* Generated once. It outlives the release, because the data that it unlocks does. */}}
{{- $keys := dict
      "postgresql" (dict "postgresql-password" (randAlphaNum 32))
      "api" (dict "api-token" (randAlphaNum 48))
      "redis" (dict "redis-password" (randAlphaNum 32))
      "s3" (dict "s3-access-key" (randAlphaNum 20) "s3-secret-key" (randAlphaNum 40))
      "airflow" (dict
        "airflow-admin-password" (randAlphaNum 24)
        "airflow-fernet-key" (randBytes 32 | replace "+" "-" | replace "/" "_")
        "airflow-api-secret" (randAlphaNum 64)
        "airflow-jwt-secret" (randAlphaNum 64)) }}
{{- $secret := dict "root" $ "name" "generated" }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace (include "vidann.name" $secret)).data | default dict }}
{{- range $section, $fresh := $keys }}
  {{- $values := index $.Values $section }}
  {{- if and (dig "bundled" true $values) (not $values.existingSecret) }}
    {{- range $key, $value := $fresh }}
      {{- $_ := set $data $key (get $data $key | default (b64enc $value)) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if $data }}
apiVersion: v1
kind: Secret
{{ include "vidann.metadata" $secret }}
  annotations: {helm.sh/resource-policy: keep}
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
