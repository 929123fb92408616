rule_files:
  - ../../../deploy/prometheus/alerts.yml

tests:
  - name: a sound cluster, with long polls, failed probes and a rolling restart
    interval: 1m
    input_series:
      - {series: 'up{job="keelson",instance="kv1"}', values: 1x20}
      - {series: 'up{job="keelson",instance="kv2"}', values: 1x10 0 1x8}
      - {series: 'keelson_raft_leader{job="keelson",instance="kv1"}', values: 1x20}
      - {series: 'keelson_raft_leader{job="keelson",instance="kv2"}', values: 0x20}
      - {series: 'keelson_healthy{job="keelson",instance="kv1"}', values: 1x18 0 1}
      - {series: 'keelson_raft_leader_changes_total{job="keelson",instance="kv1"}', values: 1x10 2 3 4x7}
      - {series: 'keelson_engine_failures_total{job="keelson",instance="kv1"}', values: 1x20}
      - {series: 'keelson_engine_bytes{job="keelson",instance="kv1"}', values: 900x20}
      - {series: 'keelson_engine_capacity_bytes{job="keelson",instance="kv1"}', values: 0x20}
      - {series: 'keelson_http_request_duration_seconds_count{job="keelson",instance="kv1",route="/v1/health",status="503"}', values: 0+60x20}
      - {series: 'keelson_http_request_duration_seconds_count{job="keelson",instance="kv1",method="PUT",route="/v1/docs/:ns/:id",status="200"}', values: 0+60x20}
      - {series: 'keelson_http_request_duration_seconds_bucket{job="keelson",instance="kv1",method="PUT",route="/v1/docs/:ns/:id",le="1"}', values: 0+60x20}
      - {series: 'keelson_http_request_duration_seconds_bucket{job="keelson",instance="kv1",method="PUT",route="/v1/docs/:ns/:id",le="5"}', values: 0+60x20}
      - {series: 'keelson_http_request_duration_seconds_bucket{job="keelson",instance="kv1",method="PUT",route="/v1/docs/:ns/:id",le="+Inf"}', values: 0+60x20}
      - {series: 'keelson_http_request_duration_seconds_bucket{job="keelson",instance="kv1",method="GET",route="/v1/watch",le="+Inf"}', values: 0+600x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []

  - name: a recovered voter beside a cluster that kept its quorum
    interval: 1m
    input_series:
      - {series: 'keelson_cluster_alarm{job="keelson",instance="kv1"}', values: 1x5}
      - {series: 'keelson_cluster_alarm{job="keelson",instance="kv2"}', values: 0x5}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="KeelsonAnotherCluster"}', value: 1}

  - name: a lost quorum
    interval: 1m
    input_series:
      - {series: 'up{job="keelson",instance="kv1"}', values: 1x5}
      - {series: 'up{job="keelson",instance="kv2"}', values: 0x5}
      - {series: 'keelson_raft_leader{job="keelson",instance="kv1"}', values: 0x5}
      - {series: 'keelson_healthy{job="keelson",instance="kv1"}', values: 0x5}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="KeelsonNoLeader"}', value: 1}
          - {labels: '{alertname="KeelsonNodeDown"}', value: 1}
          - {labels: '{alertname="KeelsonNodeUnhealthy"}', value: 1}

  - name: every node down
    interval: 1m
    input_series:
      - {series: 'up{job="keelson",instance="kv1"}', values: 0x5}
      - {series: 'up{job="keelson",instance="kv2"}', values: 0x5}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="KeelsonNoLeader"}', value: 1}
          - {labels: '{alertname="KeelsonNodeDown"}', value: 2}

  - name: old members beside a recovered node
    interval: 1m
    input_series:
      - {series: 'keelson_raft_leader{job="keelson",instance="kv1"}', values: 1x5}
      - {series: 'keelson_raft_leader{job="keelson",instance="kv2"}', values: 1x5}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="KeelsonTwoLeaders"}', value: 1}

  - name: an election a minute
    interval: 1m
    input_series:
      - {series: 'keelson_raft_leader_changes_total{job="keelson",instance="kv1"}', values: 0+1x15}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="KeelsonLeaderChangesOften"}', value: 1}

  - name: an engine that failed, and is nearly full
    interval: 1m
    input_series:
      - {series: 'keelson_engine_failures_total{job="keelson",instance="kv1"}', values: 0x5 1x9}
      - {series: 'keelson_engine_bytes{job="keelson",instance="kv1"}', values: 900x15}
      - {series: 'keelson_engine_capacity_bytes{job="keelson",instance="kv1"}', values: 1000x15}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="KeelsonEngineFailing"}', value: 1}
          - {labels: '{alertname="KeelsonEngineNearlyFull"}', value: 1}

  - name: writes that fail or crawl
    interval: 1m
    input_series:
      - {series: 'keelson_http_request_duration_seconds_count{job="keelson",instance="kv1",method="PUT",route="/v1/docs/:ns/:id",status="200"}', values: 0+90x15}
      - {series: 'keelson_http_request_duration_seconds_count{job="keelson",instance="kv1",method="PUT",route="/v1/docs/:ns/:id",status="503"}', values: 0+10x15}
      - {series: 'keelson_http_request_duration_seconds_bucket{job="keelson",instance="kv1",method="PUT",route="/v1/docs/:ns/:id",le="1"}', values: 0+50x15}
      - {series: 'keelson_http_request_duration_seconds_bucket{job="keelson",instance="kv1",method="PUT",route="/v1/docs/:ns/:id",le="5"}', values: 0+100x15}
      - {series: 'keelson_http_request_duration_seconds_bucket{job="keelson",instance="kv1",method="PUT",route="/v1/docs/:ns/:id",le="+Inf"}', values: 0+100x15}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="KeelsonRequestsFailing"}', value: 1}
          - {labels: '{alertname="KeelsonWritesSlow"}', value: 1}
