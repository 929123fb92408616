# The rules expect one job for each cluster, whose name starts with keelson.
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: keelson
    scrape_interval: 15s
    # For nodes with HTTPS:
    # scheme: https
    # tls_config: {ca_file: ca.pem}
    authorization:
      # From: keelson token create prometheus reader=monitoring
      credentials_file: keelson.token
    static_configs:
      - targets: ["kv1:7091", "kv2:7091", "kv3:7091"]
