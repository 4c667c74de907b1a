{{- if .Values.prometheusRule.enabled -}}
{{- $_ := .Values.serviceMonitor.enabled | ternary "on" "" | required "prometheusRule needs serviceMonitor, whose labels it selects" -}}
{{- $own := printf `job="kerf", namespace="%s", service="%s-headless"` .Release.Namespace (include "kerf.name" .) -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "kerf.name" . }}
  {{- include "kerf.metadata" . | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- .Files.Get "files/alerts.yml" | replace `job="kerf"` $own | nindent 2 }}
{{- end }}
