image:
  # Built from the Dockerfile, and pushed to a registry of yours.
  repository: kerf
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# A pod's requests and its limits alike. The server gets a worker for each CPU, and 90% of the memory
# as its budget. 4096 MiB takes a 100-megapixel photograph.
resources:
  cpus: 2
  memoryMiB: 4096

# The server's other flags, without their dashes, as in `max-pixels: 25000000`.
settings: {}

# "[::]" on an IPv6 cluster.
listenHost: 0.0.0.0

# The HTTP API and the playground, on port 8080.
http:
  enabled: false

tls:
  # A kubernetes.io/tls Secret. Turns TLS on for gRPC and HTTP.
  secretName: ""
  # A Secret with ca.crt. Callers then need a certificate that it signed.
  clientCaSecretName: ""

tokens:
  # A Secret with bearer tokens, one a line. Callers then need one of them.
  secretName: ""
  key: tokens

shutdown:
  # A terminating pod keeps serving for this long, while balancers and clients learn of it.
  delaySeconds: 5
  # Then open calls have this long to finish.
  drainSeconds: 25

# Used when autoscaling is off.
replicas: 2

autoscaling:
  enabled: true
  minReplicas: 2
  maxReplicas: 10
  cpuPercent: 70
  # Also scale on the mean wait for a worker. Needs deploy/prometheus-adapter.yaml.
  queueWait:
    enabled: false
    milliseconds: 100

disruptionBudget:
  enabled: true
  maxUnavailable: 1

topologySpread:
  keys: [topology.kubernetes.io/zone, kubernetes.io/hostname]
  whenUnsatisfiable: ScheduleAnyway

# Pods may open no connection, and take them only from these NetworkPolicy peers.
networkPolicy:
  enabled: true
  # Any pod in the same namespace.
  callers:
    - podSelector: {}
  # Any pod in the cluster.
  scrapers:
    - namespaceSelector: {}

# These two need the Prometheus Operator. The labels are those that your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
