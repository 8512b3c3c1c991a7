# promtool test rules tests/deploy/alert_cases.yaml
# Each case has a `sick` library, and a `well` one that is close to the limit and must stay quiet.
rule_files: [../../helm/vidann/files/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'vidann_up{job="sick",service="broker"}', values: 0x60}
      - {series: 'vidann_up{job="well",service="broker"}', values: 1x58 0 0}
      - {series: 'vidann_ingests_total{job="sick"}', values: 0+2x40 80x20}
      - {series: 'vidann_ingests_total{job="well"}', values: 0+2x50 100x10}
      - {series: 'vidann_oldest_waiting_seconds{job="sick",step="extract",lane="live"}', values: 0+60x60}
      - {series: 'vidann_oldest_waiting_seconds{job="well",step="extract",lane="backfill"}', values: 0+60x60}
      - {series: 'vidann_worker_slots{job="sick",queue="build"}', values: 0x60}
      - {series: 'vidann_worker_slots{job="well",queue="live"}', values: 0x60}
      - {series: 'vidann_shard_coverage{job="sick"}', values: 0.5x60}
      - {series: 'vidann_shard_coverage{job="well"}', values: 1x60}
      - {series: 'vidann_failures_total{job="sick",result="set_aside"}', values: 0+1x60}
      - {series: 'vidann_extracted_videos_total{job="sick",lane="live"}', values: 0+3x60}
      - {series: 'vidann_failures_total{job="well",result="set_aside"}', values: 0+1x60}
      - {series: 'vidann_extracted_videos_total{job="well",lane="live"}', values: 0+3x60}
      - {series: 'vidann_extracted_videos_total{job="well",lane="backfill"}', values: 0+2x60}
      - {series: 'vidann_snapshot_age_seconds{job="sick"}', values: 200000x60}
      - {series: 'vidann_snapshot_age_seconds{job="well"}', values: 200000x60}
      - {series: 'vidann_publishing_held{job="well"}', values: 1x60}
      - {series: 'vidann_unsaved_journal_entries{job="sick"}', values: 3x60}
      - {series: 'vidann_unsaved_journal_entries{job="well"}', values: 0x55 3x5}
      - {series: 'vidann_backup_age_seconds{job="sick"}', values: 200000x60}
      - {series: 'vidann_backup_age_seconds{job="well"}', values: 172800x60}
    promql_expr_test:
      - expr: &firing count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="VidannServiceDown",job="sick"}', value: 1}
          - {labels: '{alertname="VidannIngestStopped",job="sick"}', value: 1}
          - {labels: '{alertname="VidannUploadsWaiting",job="sick"}', value: 1}
          - {labels: '{alertname="VidannNoWorker",job="sick"}', value: 1}
          - {labels: '{alertname="VidannShardsMissing",job="sick"}', value: 1}
          - {labels: '{alertname="VidannManySetAside",job="sick"}', value: 1}
          - {labels: '{alertname="VidannSnapshotStale",job="sick"}', value: 1}
          - {labels: '{alertname="VidannJournalBehind",job="sick"}', value: 1}
          - {labels: '{alertname="VidannBackupStale",job="sick"}', value: 1}

  # With no vidann_up at all.
  - interval: 1m
    input_series:
      - {series: 'vidann_publishing_held{job="sick"}', values: 1x1500}
      - {series: 'vidann_snapshot_refused{job="sick"}', values: 1x1500}
      - {series: 'vidann_shard_coverage{job="sick"}', values: 1x1500}
      - {series: 'vidann_shard_nodes{job="sick"}', values: 0x1500}
      - {series: 'vidann_failures_total{job="well",result="set_aside"}', values: 0+0.1x1500}
      - {series: 'vidann_extracted_videos_total{job="well",lane="live"}', values: 0x1500}
    promql_expr_test:
      - expr: *firing
        eval_time: 25h
        exp_samples:
          - {labels: '{alertname="VidannServiceDown"}', value: 1}
          - {labels: '{alertname="VidannPublishingHeld",job="sick"}', value: 1}
          - {labels: '{alertname="VidannSnapshotRefused",job="sick"}', value: 1}
          - {labels: '{alertname="VidannShardsMissing",job="sick"}', value: 1}
    alert_rule_test:
      - alertname: VidannServiceDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: vidann's metrics service does not answer.}
