# Prometheus's configuration in the Compose file.
global:
  scrape_interval: 5s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: kerf
    static_configs:
      - targets: ["kerf:9464"]
