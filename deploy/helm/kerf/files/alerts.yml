# A short burst is shed and retried by design, so every ratio must last well past its 5-minute window.
groups:
  - name: kerf
    rules:
      - alert: KerfDown
        expr: max by (job, namespace, service) (up{job="kerf"}) == 0 or absent(up{job="kerf"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Kerf replica can be scraped.
          action: Read the last log line of a replica. A "failed" event names what stopped start-up.

      - alert: KerfFailing
        expr: |
          sum by (job, namespace, service)
            (rate(kerf_requests_total{job="kerf", code=~"Internal|Unknown|DataLoss"}[5m]))
          / sum by (job, namespace, service) (rate(kerf_requests_total{job="kerf"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of requests fail through Kerf's own fault.
          action: Read the log's error lines, and roll back if they began with a new version.

      - alert: KerfOverloaded
        expr: |
          sum by (job, namespace, service) (rate(
            kerf_refusals_total{job="kerf", reason=~"QUEUE_FULL|QUEUE_WAIT|MEMORY_PRESSURE"}[5m]))
          / sum by (job, namespace, service) (rate(kerf_requests_total{job="kerf"}[5m])) > 0.1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Over 10% of requests have been shed for 15 minutes.
          action: Add replicas. If some are idle, have callers balance each call, not each connection.

      - alert: KerfWorkerStuck
        expr: kerf_longest_run_seconds{job="kerf"} > kerf_max_run_seconds{job="kerf"} + 30
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A job on {{ $labels.instance }} has run far past the time limit.
          action: Restart that replica. If it recurs, suspect a decoder and narrow --formats.

      - alert: KerfRestarting
        expr: changes(process_start_time_seconds{job="kerf"}[30m]) >= 3
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has restarted three times in half an hour."
          action: Find the "crash" log line, which names the requests. With none, check for an OOM kill.

      - alert: KerfTimingOut
        expr: |
          sum by (job, namespace, service)
            (rate(kerf_requests_total{job="kerf", code="DeadlineExceeded"}[5m]))
          / sum by (job, namespace, service) (rate(kerf_requests_total{job="kerf"}[5m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 10% of requests outlast their deadline.
          action: Add replicas if the queue wait is high. Otherwise lengthen the callers' deadlines.

      - alert: KerfQueueSlow
        expr: |
          histogram_quantile(0.9, sum by (job, namespace, service, le)
            (rate(kerf_queue_wait_seconds_bucket{job="kerf"}[5m]))) > 2.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One request in ten waits over 2.5 s for a worker.
          action: Add replicas, or raise the autoscaler's maximum, before shedding starts.

      - alert: KerfOverBudget
        expr: process_resident_memory_bytes{job="kerf"} > kerf_memory_budget_bytes{job="kerf"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds more memory than its budget."
          action: Restart that replica before it is killed, and report the leak.
