{{- /* The bundled servers. A claim of its own can be enlarged by an upgrade, unlike a StatefulSet's template. */}}
{{- define "vidann.claim" -}}
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "vidann.metadata" . }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: {{ .values.storage.size }}}}
  {{- with .values.storage.className }}
  storageClassName: {{ . }}
  {{- end }}
{{- end }}

{{- if .Values.postgresql.bundled }}
{{- $server := dict "root" $ "name" "postgresql" "kind" "StatefulSet" "values" .Values.postgresql "needs" list
      "port" 5432 "portName" "postgresql" "serves" (list "catalog" "airflow-database") }}
---
{{ include "vidann.workload" $server }}
        - {name: run, emptyDir: {}}
        {{- /* A parallel query can outgrow a pod's own 64 MB. */}}
        - {name: shm, emptyDir: {medium: Memory, sizeLimit: 256Mi}}
      containers:
        - name: postgresql
          image: {{ $server.values.image }}
          args: [postgres, --port=5432, --max_connections=200]
          ports: [{name: postgresql, containerPort: 5432}]
          env:
            - {name: POSTGRES_USER, value: vidann}
            - {name: POSTGRES_DB, value: vidann}
            {{- include "vidann.secret" (list $ "POSTGRES_PASSWORD" "postgresql" "postgresql-password") | trim | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql}
            - {name: run, mountPath: /var/run/postgresql}
            - {name: shm, mountPath: /dev/shm}
            - {name: tmp, mountPath: /tmp}
          {{- include "vidann.confined" $server | nindent 10 }}
          {{- /* Not for liveness, which would interrupt a long recovery. */}}
          readinessProbe:
            exec: {command: [pg_isready, --host=127.0.0.1, --port=5432, --username=vidann]}
            timeoutSeconds: 5
---
{{ include "vidann.service" $server }}
---
{{ include "vidann.claim" $server }}
{{- end }}

{{- if .Values.redis.bundled }}
{{- $server := dict "root" $ "name" "redis" "kind" "StatefulSet" "values" .Values.redis "needs" list
      "port" 6379 "portName" "redis" "serves" (list "broker" "airflow-broker") }}
---
{{ include "vidann.workload" $server }}
      containers:
        - name: redis
          image: {{ $server.values.image }}
          {{- /* Nothing is saved, since lost messages are sent again. */}}
          command: [redis-server, --bind, 0.0.0.0, --port, "6379", --save, "", --requirepass, $(REDIS_PASSWORD)]
          ports: [{name: redis, containerPort: 6379}]
          env:
            {{- include "vidann.secret" (list $ "REDIS_PASSWORD" "redis" "redis-password") | trim | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
          {{- include "vidann.confined" $server | nindent 10 }}
          {{- include "vidann.probes" "tcpSocket: {port: redis}" | nindent 10 }}
---
{{ include "vidann.service" $server }}
{{- end }}

{{- if .Values.s3.bundled }}
{{- $server := dict "root" $ "name" "s3" "kind" "StatefulSet" "values" .Values.s3 "needs" list
      "port" 8333 "portName" "s3" "serves" (list "store") }}
---
{{ include "vidann.workload" $server }}
      containers:
        - name: s3
          image: {{ $server.values.image }}
          {{- /* Its master, volume and filer have no login, so they listen only inside the pod. */}}
          command:
            - weed
            - server
            - -dir=/data
            - -ip=127.0.0.1
            - -ip.bind=127.0.0.1
            - -master.telemetry=false
            - -master.port=9333
            - -master.volumeSizeLimitMB=1024
            - -volume.port=8380
            - -volume.max=0
            - -filer.port=8888
            - -s3
            - -s3.ip.bind=0.0.0.0
            - -s3.port=8333
            - -s3.port.iceberg=0
          ports: [{name: s3, containerPort: 8333}]
          env:
            {{- include "vidann.secret" (list $ "AWS_ACCESS_KEY_ID" "s3" "s3-access-key") | trim | nindent 12 }}
            {{- include "vidann.secret" (list $ "AWS_SECRET_ACCESS_KEY" "s3" "s3-secret-key") | trim | nindent 12 }}
            {{- /* By default a bucket reserves seven volumes of 1 GB at a time, which on a small disk leaves the next none. */}}
            - {name: WEED_MASTER_VOLUME_GROWTH_COPY_1, value: "1"}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
          {{- include "vidann.confined" $server | nindent 10 }}
          {{- include "vidann.probes" "httpGet: {path: /healthz, port: s3}" | nindent 10 }}
---
{{ include "vidann.service" $server }}
---
{{ include "vidann.claim" $server }}
{{- end }}
