# Prometheus alert rules. Most figures are the same in every process, hence `max`.
# Each alert's runbook is a section of docs/runbooks.md.
groups:
  - name: tidemark
    rules:
      - alert: TidemarkConsumerLag
        expr: max by (group) (tidemark_consumer_lag) >= 1000
        for: 2m
        labels: { severity: warning }
        annotations: { summary: '{{ $labels.group }} is 1,000 or more records behind', runbook: growing-lag }

      - alert: TidemarkConsumerLagCritical
        expr: max by (group) (tidemark_consumer_lag) >= 10000
        for: 2m
        labels: { severity: critical }
        annotations: { summary: '{{ $labels.group }} is 10,000 or more records behind', runbook: growing-lag }

      - alert: TidemarkProjectionStale
        expr: max by (projection) (tidemark_projection_lag_seconds) > 60
        for: 15s
        labels: { severity: critical }
        annotations: { summary: '{{ $labels.projection }} is more than a minute stale', runbook: a-stale-projection }

      # For each process, since each has a clock of its own.
      - alert: TidemarkClockSkew
        expr: max by (instance) (abs(tidemark_clock_skew_seconds)) > 1
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "The clock of {{ $labels.instance }} differs from MongoDB's", runbook: clock-skew }

      - alert: TidemarkDeadLetters
        expr: max(tidemark_dead_letters) > 0
        labels: { severity: warning }
        annotations: { summary: 'There are dead letters', runbook: dead-letters }

      - alert: TidemarkDrift
        expr: max by (projection) (tidemark_projection_drifted_rows) > 0
        labels: { severity: critical }
        annotations: { summary: 'Rows of {{ $labels.projection }} disagree with the log', runbook: drift }

      # Not by the backlog's slope, which is zero once commands are shed and rises with healthy traffic too.
      - alert: TidemarkOutboxGrowing
        expr: max by (module) (tidemark_outbox_backlog) > 100 and max by (module) (tidemark_outbox_lag_seconds) > 30
        for: 2m
        labels: { severity: critical }
        annotations: { summary: 'The outbox of {{ $labels.module }} is growing', runbook: a-growing-outbox }

      - alert: TidemarkSlotGrowing
        expr: max by (source) (tidemark_postgres_slot_retained_bytes) > 256 * 1024 * 1024 and max by (source) (deriv(tidemark_postgres_slot_retained_bytes[10m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          { summary: 'The replication slot of {{ $labels.source }} holds ever more WAL', runbook: a-growing-slot }
