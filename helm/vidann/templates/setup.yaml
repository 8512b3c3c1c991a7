{{- /*
Plain Jobs, since a hook runs either before the bundled servers exist or, with --wait, after the pods that wait for it.
A Job cannot be changed, so each revision has its own. The checksum does the same where the revision is always 1.
*/}}
{{- $ownUploads := and .Values.s3.bundled (not .Values.sourcesS3.endpoint) }}
{{- $jobs := list (dict "name" "setup" "needs" (list "catalog" "store") "options" ($ownUploads | ternary (list "--create-source-buckets") list)) }}
{{- if .Values.airflow.bundled }}
{{- $jobs = append $jobs (dict "name" "airflow-setup" "needs" (list "airflow-database" "airflow-admin") "options" list) }}
{{- end }}
{{- range $job := $jobs }}
{{- $_ := set $job "root" $ }}
{{- $_ := set $job "values" $.Values.setup }}
{{- $_ := set $job "suffix" (printf "-%d-%s" $.Release.Revision (list $.Chart $.Values | toJson | sha256sum | trunc 5)) }}
---
apiVersion: batch/v1
kind: Job
{{ include "vidann.metadata" $job }}
spec:
  backoffLimit: 6
  template:
    {{- include "vidann.podTemplate" $job | nindent 4 }}
      restartPolicy: Never
      containers:
        - name: {{ $job.name }}
          command: {{ concat (list "python" "-m" "workers" $job.name) $job.options | toJson }}
          {{- include "vidann.container" $job | nindent 10 }}
{{- end }}
