groups:
  - name: keelson
    rules:
      - alert: KeelsonNoLeader
        # A node that cannot be scraped counts as one that does not lead.
        expr: max by (job) (up{job=~"keelson.*"}) unless on (job) keelson_raft_leader == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job }} has no leader"
          description: Writes fail, and applications read stale values. Bring a majority of the voters back.

      - alert: KeelsonTwoLeaders
        expr: sum by (job) (keelson_raft_leader) > 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The nodes of {{ $labels.job }} are more than one cluster"
          description: They do not share their writes. Stop the side that you do not want, and move its data folders aside.

      - alert: KeelsonAnotherCluster
        expr: keelson_cluster_alarm == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} meets another cluster in its own cluster's place"
          description: "Clients that list both may write to either. `keelson cluster status` says where it is."

      - alert: KeelsonNodeDown
        expr: up{job=~"keelson.*"} == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"
          description: The node is down, or the token has ended.

      - alert: KeelsonNodeUnhealthy
        expr: keelson_healthy == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is not ready"
          description: "`keelson health --addr {{ $labels.instance }}` gives the reason."

      - alert: KeelsonLeaderChangesOften
        # A rolling restart changes the leader once for each node at most.
        expr: max by (job) (increase(keelson_raft_leader_changes_total[15m])) > 8
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job }} keeps changing its leader"
          description: Look for a slow disk, a starved CPU or a lossy network.

      - alert: KeelsonEngineFailing
        expr: increase(keelson_engine_failures_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "The storage engine of {{ $labels.instance }} has failed"
          description: The node reopens it by itself. Its log has the cause.

      - alert: KeelsonEngineNearlyFull
        expr: keelson_engine_bytes / (keelson_engine_capacity_bytes > 0) > 0.85
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The engine of {{ $labels.instance }} is {{ $value | humanizePercentage }} full"
          description: At its capacity the whole cluster refuses writes. Raise it, or keep less history.

      - alert: KeelsonRequestsFailing
        expr: |
          sum by (job, instance) (rate(keelson_http_request_duration_seconds_count{status=~"429|5..", route!~"/v1/health.*"}[5m]))
            / sum by (job, instance) (rate(keelson_http_request_duration_seconds_count{route!~"/v1/health.*"}[5m])) > 0.05
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} fails {{ $value | humanizePercentage }} of its requests"
          description: 429 is overload or password guessing; 503 and 504 mean no leader, or failed storage.

      - alert: KeelsonWritesSlow
        expr: |
          histogram_quantile(0.9, sum by (job, le) (rate(keelson_http_request_duration_seconds_bucket{method!="GET", route=~"/v1/(docs/.*|txn)"}[5m]))) > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "A tenth of the writes to {{ $labels.job }} take over a second"
          description: Look at the disks under the Raft log, and at large documents with schemas.
