{{/* A Deployment, or the component's `kind`, as far as its pods' containers, which the caller adds. It may have a `strategy`. */}}
{{- define "vidann.workload" -}}
apiVersion: apps/v1
kind: {{ .kind | default "Deployment" }}
{{ include "vidann.metadata" . }}
spec:
  {{- if not (.values.autoscaling).enabled }}
  replicas: {{ dig "replicas" 1 .values }}
  {{- end }}
  {{- if eq (toString .kind) "StatefulSet" }}
  serviceName: {{ include "vidann.name" . }}
  podManagementPolicy: Parallel
  {{- else }}
  {{- /* A first start may wait for the servers, a migration and the encoder's download. */}}
  progressDeadlineSeconds: 1800
  {{- end }}
  {{- with .strategy }}
  strategy: {{ toJson . }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "vidann.selectorLabels" . | nindent 6 }}
  template:
    {{- include "vidann.podTemplate" . | nindent 4 }}
{{- end }}

{{- define "vidann.podTemplate" -}}
{{- $pod := mergeOverwrite (deepCopy .root.Values.pods) .values -}}
metadata:
  labels:
    {{- print (include "vidann.selectorLabels" .) (include "vidann.podLabels" .) | nindent 4 }}
  annotations:
    {{- /* A change of settings replaces the pods that read them. */}}
    {{- if has "catalog" .needs }}
    checksum/settings: {{ include "vidann.settings" .root | sha256sum | quote }}
    {{- end }}
    {{- if has "airflow-database" .needs }}
    checksum/airflow: {{ include "vidann.airflowOptions" .root | sha256sum | quote }}
    {{- end }}
    {{- range $name, $value := $pod.annotations }}
    {{ $name }}: {{ quote $value }}
    {{- end }}
spec:
  {{- include "vidann.podSpec" . | nindent 2 }}
{{- end }}

{{/* The network policies admit a pod by the labels of its needs. */}}
{{- define "vidann.podLabels" }}
{{- range .needs }}
needs.vidann/{{ . }}: "true"
{{- end }}
{{- range $name, $value := (mergeOverwrite (deepCopy .root.Values.pods) .values).labels }}
{{ $name }}: {{ quote $value }}
{{- end }}
{{- end }}

{{/* All but the containers. It ends in its volumes, so that the caller can add some. */}}
{{- define "vidann.podSpec" -}}
{{- $pod := mergeOverwrite (deepCopy .root.Values.pods) .values -}}
{{- $security := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") "fsGroupChangePolicy" "OnRootMismatch" -}}
automountServiceAccountToken: false
{{- /* Service links would set VIDANN_* variables. */}}
enableServiceLinks: false
{{- if .needs }}
{{- /* vidann's image has no init, so the pause container reaps what a stopped decoder leaves. */}}
shareProcessNamespace: true
{{- end }}
{{- if has "store" .needs }}
serviceAccountName: {{ .root.Values.serviceAccount.existing | default (print (include "vidann.fullname" .root) "-storage") }}
{{- end }}
terminationGracePeriodSeconds: {{ $pod.terminationGracePeriodSeconds }}
securityContext:
  {{- merge (deepCopy ($pod.securityContext | default dict)) $security | toYaml | nindent 2 }}
{{- range $field, $value := pick $pod "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- with $value }}
{{ dict $field . | toYaml }}
{{- end }}
{{- end }}
{{- with .root.Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- with $pod.spread }}
topologySpreadConstraints:
  {{- range $key, $otherwise := . }}
  - topologyKey: {{ $key }}
    maxSkew: 1
    whenUnsatisfiable: {{ $otherwise }}
    labelSelector:
      matchLabels:
        {{- include "vidann.selectorLabels" $ | nindent 8 }}
  {{- end }}
{{- end }}
volumes:
  - {name: tmp, emptyDir: {}}
  {{- if .values.storage }}
  - {name: data, persistentVolumeClaim: {claimName: {{ include "vidann.name" . }}}}
  {{- else }}
  - {name: data, emptyDir: {}}
  {{- end }}
  {{- if and (has "volumes" .needs) .root.Values.extraVolumes }}
  {{- toYaml .root.Values.extraVolumes | nindent 2 }}
  {{- end }}
{{- end }}

{{/* What every container has. */}}
{{- define "vidann.confined" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
terminationMessagePolicy: FallbackToLogsOnError
resources:
  {{- toYaml .values.resources | nindent 2 }}
{{- end }}

{{/* A container of vidann's image, but for its name, command, ports and probes. */}}
{{- define "vidann.container" -}}
{{- $image := .root.Values.image -}}
image: {{ printf "%s:%s" $image.repository (.values.imageTag | default $image.tag | default .root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
{{ include "vidann.confined" . }}
envFrom:
  {{- if has "catalog" .needs }}
  - configMapRef: {name: {{ include "vidann.fullname" .root }}-settings}
  {{- end }}
  {{- if has "airflow-database" .needs }}
  - configMapRef: {name: {{ include "vidann.fullname" .root }}-airflow-options}
  {{- end }}
env:
  {{- include "vidann.secrets" . | trim | nindent 2 }}
  {{- with .values.processes }}
  {{- /* Otherwise a pod with no CPU limit would size itself to its whole machine. */}}
  - {name: VIDANN_PROCESSES, value: {{ quote . }}}
  {{- end }}
  {{- with .values.env | default .root.Values.pods.env }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  - {name: data, mountPath: /data}
  {{- if and (has "volumes" .needs) .root.Values.extraVolumeMounts }}
  {{- toYaml .root.Values.extraVolumeMounts | nindent 2 }}
  {{- end }}
{{- end }}

{{/* Init containers. Takes (list COMPONENT COMMAND...), each of them a command of `python -m workers`. */}}
{{- define "vidann.init" -}}
{{- /* `models` has the extra volumes, since one may hold settings.model_folder. */ -}}
{{- $needs := dict "wait" (list "catalog" "broker" "store") "models" (list "catalog" "store" "volumes") "airflow-wait" (list "airflow-database") -}}
{{- $component := first . -}}
initContainers:
  {{- range rest . }}
  - name: {{ . }}
    command: [python, -m, workers, {{ . }}]
    {{- include "vidann.container" (dict "root" $component.root "values" $component.values "needs" (get $needs .)) | nindent 4 }}
  {{- end }}
{{- end }}

{{/* For a probe that starts Python, which takes over half a second of CPU. Takes its command. */}}
{{- define "vidann.execProbe" -}}
exec: {command: {{ toJson . }}}
periodSeconds: 30
timeoutSeconds: 25
{{- end }}

{{/* Ready while it passes, with five minutes to start, and restarted after a minute of failure. Takes the check. */}}
{{- define "vidann.probes" -}}
startupProbe: { {{- . }}, timeoutSeconds: 5, periodSeconds: 5, failureThreshold: 60}
readinessProbe: { {{- . }}, timeoutSeconds: 5, periodSeconds: 10}
livenessProbe: { {{- . }}, timeoutSeconds: 10, periodSeconds: 20}
{{- end }}
