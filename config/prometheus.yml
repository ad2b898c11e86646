# A Prometheus for logtopics: `prometheus --config.file config/prometheus.yml`, or copy the parts.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml
  - recording.yml

# With config/alertmanager.yml there:
# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: logtopics
    static_configs:
      - targets: ["127.0.0.1:9744"]
    # For other hosts, with tls_certificate and tls_key set under [metrics] there:
    # scheme: https
    # tls_config:
    #   ca_file: /etc/prometheus/logtopics-ca.pem
    #   cert_file: /etc/prometheus/client.pem  # these two if the hosts set tls_client_ca
    #   key_file: /etc/prometheus/client.key
