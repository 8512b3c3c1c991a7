# Prometheus rules for the metrics of `python -m workers metrics`. docs/alerts.md says what to do about each.
groups:
  - name: vidann
    rules:
      - alert: VidannServiceDown
        expr: vidann_up == 0 or absent(vidann_up)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: vidann's {{ or $labels.service "metrics service" }} does not answer.

      - alert: VidannIngestStopped
        expr: increase(vidann_ingests_total[10m]) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No scheduled ingest has succeeded for 15 minutes, so new uploads may go unseen.

      - alert: VidannUploadsWaiting
        expr: vidann_oldest_waiting_seconds{lane="live"} > 600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: An upload has waited {{ $value | humanizeDuration }} for the {{ $labels.step }} step.

      - alert: VidannNoWorker
        expr: vidann_worker_slots{queue!="live"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker serves the {{ $labels.queue }} queue.

      - alert: VidannShardsMissing
        expr: vidann_shard_coverage < 1 or vidann_shard_nodes == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The shard nodes do not hold the whole index, so nothing can be annotated.

      - alert: VidannManySetAside
        expr: |
          increase(vidann_failures_total{result="set_aside"}[1h]) >= 10
          > ignoring (result) 0.25 * sum without (lane) (increase(vidann_extracted_videos_total[1h]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: About {{ $value | printf "%.0f" }} videos were set aside in an hour, over a fifth of those tried.

      - alert: VidannSnapshotStale
        expr: vidann_snapshot_age_seconds > 50 * 3600 unless (vidann_publishing_held == 1 or vidann_snapshot_refused == 1)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The live snapshot is {{ $value | humanizeDuration }} old.

      - alert: VidannSnapshotRefused
        expr: vidann_snapshot_refused == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The newest snapshot was not published. `vidann status` says why.

      - alert: VidannPublishingHeld
        expr: vidann_publishing_held == 1
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: A rollback has held publishing for a day.

      - alert: VidannJournalBehind
        expr: vidann_unsaved_journal_entries > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} removals or changes of privacy are not in the journal, so a restore would undo them."

      - alert: VidannBackupStale
        expr: vidann_backup_age_seconds > 50 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The last backup ended {{ $value | humanizeDuration }} ago.
