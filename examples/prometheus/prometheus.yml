# Prometheus's settings for three sensors. docs/status-page.md says how to use them.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [rules.yml]
alerting:
  alertmanagers:
    - static_configs: [{ targets: ["127.0.0.1:9093"] }]
scrape_configs:
  - job_name: rffi
    # Each sensor's --http address, and the name by which notifications call it.
    static_configs:
      - { targets: ["127.0.0.1:8081"], labels: { instance: lobby } }
      - { targets: ["127.0.0.1:8082"], labels: { instance: lab } }
      - { targets: ["127.0.0.1:8083"], labels: { instance: attic } }
