# For `promtool test rules`. Samples are a minute apart, and each test lists every alert that fires.
rule_files: [../../deploy/helm/kerf/files/alerts.yml]

tests:
  - name: bad input, one replica down, a restart, a long job and brief trouble page nobody
    interval: 1m
    input_series:
      - &up {series: 'up{job="kerf", instance="a"}', values: 1x60}
      - {series: 'up{job="kerf", instance="b"}', values: 0x60}
      - &results {series: 'kerf_requests_total{job="kerf", code="OK"}', values: 0+100x60}
      - {series: 'kerf_requests_total{job="kerf", code="InvalidArgument"}', values: 0+100x60}
      - {series: 'kerf_requests_total{job="kerf", code="Internal"}', values: 0x20 900+900x2 2700x36}
      - {series: 'kerf_requests_total{job="kerf", code="Unavailable"}', values: 0x10 900+900x4 4500x44}
      - {series: 'kerf_refusals_total{job="kerf", reason="QUEUE_FULL"}', values: 0x10 900+900x4 4500x44}
      - {series: 'kerf_refusals_total{job="kerf", reason="PIXELS"}', values: 0+100x60}
      - {series: 'process_start_time_seconds{job="kerf", instance="a"}', values: 1x30 1800x29}
      - {series: 'kerf_longest_run_seconds{job="kerf", instance="a"}', values: 61x60}
      - &limit {series: 'kerf_max_run_seconds{job="kerf", instance="a"}', values: 60x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h}
      # The trouble was seen, and only its brevity kept it quiet.
      - expr: group by (alertname) (count_over_time(ALERTS[1h]))
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="KerfFailing"}', value: 1}
          - {labels: '{alertname="KerfOverloaded"}', value: 1}

  - name: every replica is down
    interval: 1m
    input_series: [{series: 'up{job="kerf", instance="a"}', values: 0x60}]
    promql_expr_test:
      - expr: &firing count by (alertname, severity) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples: &down [{labels: '{alertname="KerfDown", severity="critical"}', value: 1}]

  - name: there is no replica
    interval: 1m
    promql_expr_test: [{expr: *firing, eval_time: 6m, exp_samples: *down}]

  - name: lasting failure
    interval: 1m
    input_series:
      - *up
      - *results
      - {series: 'kerf_requests_total{job="kerf", code="Internal"}', values: 0+10x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 12m
        exp_samples: [{labels: '{alertname="KerfFailing", severity="critical"}', value: 1}]

  - name: lasting overload
    interval: 1m
    input_series:
      - *up
      - *results
      - {series: 'kerf_requests_total{job="kerf", code="Unavailable"}', values: 0+30x60}
      - {series: 'kerf_requests_total{job="kerf", code="DeadlineExceeded"}', values: 0+30x60}
      - {series: 'kerf_refusals_total{job="kerf", reason="QUEUE_WAIT"}', values: 0+30x60}
      - {series: 'kerf_queue_wait_seconds_bucket{job="kerf", le="2.5"}', values: 0+50x60}
      - {series: 'kerf_queue_wait_seconds_bucket{job="kerf", le="10"}', values: 0+100x60}
      - {series: 'kerf_queue_wait_seconds_bucket{job="kerf", le="+Inf"}', values: 0+100x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 17m
        exp_samples:
          - {labels: '{alertname="KerfOverloaded", severity="critical"}', value: 1}
          - {labels: '{alertname="KerfQueueSlow", severity="warning"}', value: 1}
          - {labels: '{alertname="KerfTimingOut", severity="warning"}', value: 1}

  - name: a stuck worker
    interval: 1m
    input_series:
      - *up
      - *limit
      - {series: 'kerf_longest_run_seconds{job="kerf", instance="a"}', values: 0+60x60}
    alert_rule_test:
      - alertname: KerfWorkerStuck
        eval_time: 4m
        exp_alerts:
          - exp_labels: {job: kerf, instance: a, severity: critical}
            exp_annotations:
              summary: A job on a has run far past the time limit.
              action: Restart that replica. If it recurs, suspect a decoder and narrow --formats.

  - name: a crash loop on one replica, and a leak on another
    interval: 1m
    input_series:
      - *up
      - {series: 'process_start_time_seconds{job="kerf", instance="a"}', values: 1x4 2x4 3x4 4x4}
      - {series: 'process_resident_memory_bytes{job="kerf", instance="b"}', values: 100+1x60}
      - {series: 'kerf_memory_budget_bytes{job="kerf", instance="b"}', values: 100x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="KerfOverBudget", severity="warning"}', value: 1}
          - {labels: '{alertname="KerfRestarting", severity="critical"}', value: 1}
