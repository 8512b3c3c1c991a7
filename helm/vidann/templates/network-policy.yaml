{{- /* Closes every port. Each component opens its own. */}}
{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "vidann.metadata" (dict "root" $ "name" "default") }}
spec:
  podSelector:
    matchLabels:
      {{- include "vidann.releaseLabels" $ | nindent 6 }}
  {{- with .Values.networkPolicy.egress }}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector:
            matchLabels:
              {{- include "vidann.releaseLabels" $ | nindent 14 }}
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- else }}
  policyTypes: [Ingress]
  {{- end }}
{{- end }}
