# Prometheus alert rules. Scrape /metrics with an analyst's key, in a job named precedent.
groups:
  - name: precedent
    rules:
      - alert: PrecedentDown
        expr: up{job="precedent"} == 0 or precedent_store_ready == 0
        for: 1m
        labels: { severity: page }
        annotations: { summary: "The service is down, or cannot write its store." }
      - alert: PrecedentNodeNotReady
        expr: precedent_log_ready == 0
        for: 1m
        labels: { severity: page }
        annotations: { summary: "A replica cannot reach its log, or is still catching up with it." }
      - alert: PrecedentPartitionSilent
        expr: precedent_log_silent_partitions > 0
        for: 1m
        labels: { severity: page }
        annotations: { summary: "No node answers for some of the cluster's cards." }
      - alert: PrecedentAnswersUnpublished
        expr: min_over_time(precedent_answers_unpublished[10m]) > 0 and deriv(precedent_answers_unpublished[10m]) > 1
        labels: { severity: ticket }
        annotations: { summary: "Answers are piling up on the replicas' disks, and not reaching their topic." }
      - alert: PrecedentRefusing
        expr: >-
          sum by (instance) (rate(precedent_requests_total{status=~"5.."}[5m]))
          / sum by (instance) (rate(precedent_requests_total[5m])) > 0.001
        for: 2m
        labels: { severity: page }
        annotations: { summary: "More than one request in a thousand fails." }
      - alert: PrecedentFallingBack
        expr: increase(precedent_webhook_fallbacks_total[5m]) > 0
        labels: { severity: page }
        annotations: { summary: "Authorisations are getting the configured decision, unscored." }
      - alert: PrecedentSlow
        expr: >-
          histogram_quantile(0.99, sum by (instance, le)
          (rate(precedent_request_duration_seconds_bucket{route=~"/v1/score|/v1/webhooks/.*"}[5m]))) > 0.1
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: "One charge in a hundred waits more than 100 ms." }
      - alert: PrecedentStoreDamaged
        expr: precedent_store_damaged_places > 0
        labels: { severity: page }
        annotations: { summary: "Part of the store cannot be read. The rest is served. Run precedent salvage." }
      - alert: PrecedentWritesStalled
        expr: precedent_store_write_stalled == 1 or increase(precedent_store_write_stalls_total[15m]) > 0
        labels: { severity: ticket }
        annotations: { summary: "Writes were held back until flushes and compactions caught up." }
      # Prometheus 3 writes a histogram's bound as 10.0, and leaves a gauge's as it is.
      - alert: PrecedentScoresDrifting
        expr: >-
          (1 - rate(precedent_score_bucket{le=~"10(.0)?"}[6h]) / ignoring (le) group_left rate(precedent_score_count[6h]))
          / ignoring (le) precedent_score_calibrated_share{le="10"} > 1.5
        for: 6h
        labels: { severity: ticket }
        annotations: { summary: "Half as many charges again score above 10 as the calibration expects." }
      - alert: PrecedentReloadRefused
        expr: increase(precedent_reloads_total{result="refused"}[15m]) > 0
        labels: { severity: ticket }
        annotations: { summary: "A model or configuration was refused. The old one is still in use." }
      - alert: PrecedentAwaitsRestart
        expr: precedent_settings_awaiting_restart > 0
        labels: { severity: ticket }
        annotations: { summary: "A reload found changed settings that only a restart applies." }
