# Balances connections, not calls: for HTTP, and for proxies that look up the pods themselves.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "kerf.name" . }}
  {{- include "kerf.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "kerf.selector" . | nindent 4 }}
  ports:
    {{- include "kerf.apiPorts" . | nindent 4 }}
---
# Resolves to every ready pod, so that a gRPC client can spread its calls.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "kerf.name" . }}-headless
  {{- include "kerf.metadata" . | nindent 2 }}
    app.kubernetes.io/component: headless
spec:
  clusterIP: None
  selector:
    {{- include "kerf.selector" . | nindent 4 }}
  ports:
    {{- include "kerf.apiPorts" . | nindent 4 }}
    - {name: metrics, port: 9464, targetPort: metrics, appProtocol: http}
