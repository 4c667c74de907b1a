{{/* Short enough to take "-headless". */}}
{{- define "kerf.name" -}}
{{- contains "kerf" .Release.Name | ternary .Release.Name (print .Release.Name "-kerf") | trunc 54 | trimSuffix "-" -}}
{{- end }}

{{- define "kerf.selector" -}}
app.kubernetes.io/name: kerf
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The labels come last, so that a template can add to them. */}}
{{- define "kerf.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "kerf.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The server's flags, as a YAML map. */}}
{{- define "kerf.flags" -}}
grpc-address: "{{ .Values.listenHost }}:50051"
metrics-address: "{{ .Values.listenHost }}:9464"
workers: {{ int .Values.resources.cpus }}
memory-budget: {{ div (mul .Values.resources.memoryMiB 9) 10 }}MiB
shutdown-delay: {{ int .Values.shutdown.delaySeconds }}
drain-time: {{ int .Values.shutdown.drainSeconds }}
{{- if .Values.http.enabled }}
http-address: "{{ .Values.listenHost }}:8080"
{{- end }}
{{- if .Values.tls.secretName }}
tls-cert: /etc/kerf/tls.crt
tls-key: /etc/kerf/tls.key
{{- end }}
{{- if .Values.tls.clientCaSecretName }}
{{- $_ := required "tls.clientCaSecretName needs tls.secretName too" .Values.tls.secretName }}
tls-client-ca: /etc/kerf/ca.crt
{{- end }}
{{- if .Values.tokens.secretName }}
token-file: /etc/kerf/tokens
{{- end }}
{{- with .Values.settings }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "kerf.apiPorts" -}}
- {name: grpc, port: 50051, targetPort: grpc, appProtocol: {{ empty .Values.tls.secretName | ternary "grpc" "tls" }}}
{{- if .Values.http.enabled }}
- {name: http, port: 8080, targetPort: http, appProtocol: {{ empty .Values.tls.secretName | ternary "http" "https" }}}
{{- end }}
{{- end }}
