{{- $hasSecrets := or .Values.tls.secretName .Values.tokens.secretName -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "kerf.name" . }}
  {{- include "kerf.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ int .Values.replicas }}
  {{- end }}
  # Clients need a moment to find each new pod before the next old one goes.
  minReadySeconds: 10
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      {{- include "kerf.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "kerf.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      automountServiceAccountToken: false
      # They would set KERF_* variables, which the server reads as flags.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.shutdown.delaySeconds .Values.shutdown.drainSeconds 5 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: kerf
          image: {{ print .Values.image.repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          env:
            {{- range $flag, $value := include "kerf.flags" . | fromYaml }}
            - name: KERF_{{ $flag | replace "-" "_" | upper }}
              {{- /* Printed any other way, a large number becomes 2.5e+07. */}}
              value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
            {{- end }}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
            {{- if .Values.http.enabled }}
            - {name: http, containerPort: 8080}
            {{- end }}
          # The kubelet's gRPC probe cannot speak TLS. The metrics port never asks for it.
          startupProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            {{- range list "requests" "limits" }}
            {{ . }}:
              cpu: "{{ int $.Values.resources.cpus }}"
              memory: {{ int $.Values.resources.memoryMiB }}Mi
            {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # A crash's last log line names the requests that were running.
          terminationMessagePolicy: FallbackToLogsOnError
          {{- if $hasSecrets }}
          volumeMounts:
            - {name: secrets, mountPath: /etc/kerf, readOnly: true}
          {{- end }}
      {{- if $hasSecrets }}
      volumes:
        - name: secrets
          projected:
            defaultMode: 288  # 0440
            sources:
              {{- with .Values.tls.secretName }}
              - secret:
                  name: {{ quote . }}
                  items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
              {{- end }}
              {{- with .Values.tls.clientCaSecretName }}
              - secret:
                  name: {{ quote . }}
                  items: [{key: ca.crt, path: ca.crt}]
              {{- end }}
              {{- with .Values.tokens.secretName }}
              - secret:
                  name: {{ quote . }}
                  items: [{key: {{ quote $.Values.tokens.key }}, path: tokens}]
              {{- end }}
      {{- end }}
      {{- with .Values.topologySpread.keys }}
      topologySpreadConstraints:
        {{- range . }}
        - topologyKey: {{ quote . }}
          maxSkew: 1
          whenUnsatisfiable: {{ $.Values.topologySpread.whenUnsatisfiable }}
          labelSelector:
            matchLabels:
              {{- include "kerf.selector" $ | nindent 14 }}
        {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $key, $value := pick .Values "affinity" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
