{{- if .Values.autoscaling.enabled -}}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ include "kerf.name" . }}
  {{- include "kerf.metadata" . | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "kerf.name" . }}}
  {{- with .Values.autoscaling }}
  minReplicas: {{ int .minReplicas }}
  maxReplicas: {{ int .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ int .cpuPercent }}}
    {{- if .queueWait.enabled }}
    - type: Pods
      pods:
        metric: {name: kerf_queue_wait_seconds}
        target: {type: AverageValue, averageValue: {{ int .queueWait.milliseconds }}m}
    {{- end }}
  {{- end }}
{{- end }}
