{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "kerf.name" . }}
  {{- include "kerf.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "kerf.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: {{ toJson .Values.networkPolicy.callers }}
      ports:
        - port: grpc
        {{- if .Values.http.enabled }}
        - port: http
        {{- end }}
    - from: {{ toJson .Values.networkPolicy.scrapers }}
      ports:
        - port: metrics
{{- end }}
