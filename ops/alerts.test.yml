# promtool test rules ops/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: lag warns at 1,000 and is critical at 10,000, once for all processes
    interval: 1m
    input_series:
      - { series: 'tidemark_consumer_lag{group="g",instance="a"}', values: '999x4 1000x4 10000x4' }
      - { series: 'tidemark_consumer_lag{group="g",instance="b"}', values: '999x4 1000x4 10000x4' }
    alert_rule_test:
      - eval_time: 4m
        alertname: TidemarkConsumerLag
        exp_alerts: []
      - eval_time: 6m
        alertname: TidemarkConsumerLag
        exp_alerts: []
      - eval_time: 8m
        alertname: TidemarkConsumerLag
        exp_alerts:
          - exp_labels: { severity: warning, group: g }
            exp_annotations: { summary: 'g is 1,000 or more records behind', runbook: growing-lag }
      - eval_time: 9m
        alertname: TidemarkConsumerLagCritical
        exp_alerts: []
      - eval_time: 13m
        alertname: TidemarkConsumerLagCritical
        exp_alerts:
          - exp_labels: { severity: critical, group: g }
            exp_annotations: { summary: 'g is 10,000 or more records behind', runbook: growing-lag }

  - name: a projection is stale after a minute
    interval: 1m
    input_series:
      - { series: 'tidemark_projection_lag_seconds{projection="orders"}', values: '60x2 61+60x3' }
    alert_rule_test:
      - eval_time: 2m
        alertname: TidemarkProjectionStale
        exp_alerts: []
      - eval_time: 4m
        alertname: TidemarkProjectionStale
        exp_alerts:
          - exp_labels: { severity: critical, projection: orders }
            exp_annotations: { summary: 'orders is more than a minute stale', runbook: a-stale-projection }

  - name: one dead letter or one drifted row is enough
    interval: 1m
    input_series:
      - { series: 'tidemark_dead_letters', values: '0 1' }
      - { series: 'tidemark_projection_drifted_rows{projection="orders"}', values: '0 1' }
    alert_rule_test:
      - eval_time: 0m
        alertname: TidemarkDeadLetters
        exp_alerts: []
      - eval_time: 0m
        alertname: TidemarkDrift
        exp_alerts: []
      - eval_time: 1m
        alertname: TidemarkDeadLetters
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: 'There are dead letters', runbook: dead-letters }
      - eval_time: 1m
        alertname: TidemarkDrift
        exp_alerts:
          - exp_labels: { severity: critical, projection: orders }
            exp_annotations: { summary: 'Rows of orders disagree with the log', runbook: drift }

  - name: an outbox alerts while it grows and when it is full, but not for rising traffic
    interval: 1m
    input_series:
      - { series: 'tidemark_outbox_backlog{module="stuck"}', values: '0+200000x5 1000000x10' }
      - { series: 'tidemark_outbox_lag_seconds{module="stuck"}', values: '0+60x16' }
      - { series: 'tidemark_outbox_backlog{module="busy"}', values: '200+100x16' }
      - { series: 'tidemark_outbox_lag_seconds{module="busy"}', values: '0.2x16' }
    alert_rule_test:
      - eval_time: 2m
        alertname: TidemarkOutboxGrowing
        exp_alerts: []
      - eval_time: 4m
        alertname: TidemarkOutboxGrowing
        exp_alerts:
          - exp_labels: { severity: critical, module: stuck }
            exp_annotations: { summary: 'The outbox of stuck is growing', runbook: a-growing-outbox }
      - eval_time: 15m
        alertname: TidemarkOutboxGrowing
        exp_alerts:
          - exp_labels: { severity: critical, module: stuck }
            exp_annotations: { summary: 'The outbox of stuck is growing', runbook: a-growing-outbox }

  - name: a slot alerts when it is large and grows
    interval: 1m
    input_series:
      - { series: 'tidemark_postgres_slot_retained_bytes{source="bank"}', values: '300000000+1000000x15' }
      - { series: 'tidemark_postgres_slot_retained_bytes{source="small"}', values: '0+1000x15' }
      - { series: 'tidemark_postgres_slot_retained_bytes{source="draining"}', values: '900000000-1000000x15' }
    alert_rule_test:
      - eval_time: 5m
        alertname: TidemarkSlotGrowing
        exp_alerts: []
      - eval_time: 15m
        alertname: TidemarkSlotGrowing
        exp_alerts:
          - exp_labels: { severity: warning, source: bank }
            exp_annotations: { summary: 'The replication slot of bank holds ever more WAL', runbook: a-growing-slot }

  - name: a clock that stays over a second off, either way, is named
    interval: 1m
    input_series:
      - { series: 'tidemark_clock_skew_seconds{cluster="write",instance="right"}', values: '0.2x5' }
      - { series: 'tidemark_clock_skew_seconds{cluster="write",instance="slow"}', values: '0 0 -900x3' }
    alert_rule_test:
      - eval_time: 2m
        alertname: TidemarkClockSkew
        exp_alerts: []
      - eval_time: 4m
        alertname: TidemarkClockSkew
        exp_alerts:
          - exp_labels: { severity: warning, instance: slow }
            exp_annotations: { summary: "The clock of slow differs from MongoDB's", runbook: clock-skew }
