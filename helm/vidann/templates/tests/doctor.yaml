{{- $doctor := dict "root" $ "name" "doctor" "values" .Values.doctor "needs" (list "catalog" "broker" "store" "sources" "volumes") }}
apiVersion: v1
kind: Pod
{{ include "vidann.metadata" $doctor }}
    {{- include "vidann.podLabels" $doctor | trim | nindent 4 }}
  annotations:
    {{- merge (dict "helm.sh/hook" "test") (.Values.doctor.annotations | default dict) .Values.pods.annotations | toYaml | nindent 4 }}
spec:
  {{- include "vidann.podSpec" $doctor | nindent 2 }}
  restartPolicy: Never
  {{- include "vidann.init" (list $doctor "models") | nindent 2 }}
  containers:
    - name: doctor
      command: [vidann, doctor]
      {{- include "vidann.container" $doctor | nindent 6 }}
