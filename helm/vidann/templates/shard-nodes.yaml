{{- /* A node takes its pod's name, so it gets the same shards back after a restart. They start together, to share the index. */}}
{{- $node := dict "root" $ "name" "shard-node" "kind" "StatefulSet" "values" .Values.shardNodes "needs" (list "catalog" "broker" "store") }}
{{ include "vidann.workload" $node }}
      {{- include "vidann.init" (list $node "wait") | nindent 6 }}
      containers:
        - name: shard-node
          command: [python, -m, workers, node]
          {{- include "vidann.container" $node | nindent 10 }}
          {{- /* Nodes are reached through Redis, ready or not, so this only paces updates and evictions. */}}
          readinessProbe:
            {{- include "vidann.execProbe" (list "python" "-m" "workers" "node-ready") | nindent 12 }}
---
apiVersion: v1
kind: Service
{{ include "vidann.metadata" $node }}
spec:
  clusterIP: None
  selector:
    {{- include "vidann.selectorLabels" $node | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "vidann.metadata" $node }}
spec:
  maxUnavailable: 1
  {{- /* A damaged shard must not block a drain. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "vidann.selectorLabels" $node | nindent 6 }}
