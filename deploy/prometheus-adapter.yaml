# Values for the prometheus-adapter chart. They give the autoscaler each pod's mean wait for a worker.
rules:
  custom:
    - seriesQuery: kerf_queue_wait_seconds_sum{namespace!="", pod!=""}
      resources:
        overrides:
          namespace: {resource: namespace}
          pod: {resource: pod}
      name: {matches: ^(.*)_sum$, as: "${1}"}
      # An idle pod reports 0, not NaN.
      metricsQuery: |
        sum by (<<.GroupBy>>) (rate(kerf_queue_wait_seconds_sum{<<.LabelMatchers>>}[2m]))
        / clamp_min(
          sum by (<<.GroupBy>>) (rate(kerf_queue_wait_seconds_count{<<.LabelMatchers>>}[2m])), 0.001)
