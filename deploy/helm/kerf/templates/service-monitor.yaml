{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "kerf.name" . }}
  {{- include "kerf.metadata" . | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  # Makes job="kerf", which the rules and the dashboard select.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "kerf.selector" . | nindent 6 }}
      app.kubernetes.io/component: headless
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
{{- end }}
