# Kerf with Prometheus and Grafana, reachable from this machine alone.
name: kerf

services:
  kerf:
    build: ..
    image: kerf
    environment:
      KERF_HTTP_ADDRESS: 0.0.0.0:8080
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
    # The server sizes its workers and its memory budget by these.
    cpus: 2
    mem_limit: 4g
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v2.53.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./helm/kerf/files/alerts.yml:/etc/prometheus/alerts.yml:ro
    restart: unless-stopped

  grafana:
    image: grafana/grafana:11.2.0
    # Viewers need no login, and there is no admin account to leave at its default password.
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/kerf.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/kerf.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/kerf.yaml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/kerf.json:ro
    depends_on: [prometheus]
    restart: unless-stopped
