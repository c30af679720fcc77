# Prometheus alert rules. Scrape every member, with one job for each cluster.
groups:
  - name: syncer-pipelines
    rules:
      - alert: SyncerPipelineStopped
        expr: max by (job, pipeline) (syncer_pipeline_state{state="stopped"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} needs a person; syncer status says why and how to go on."
      - alert: SyncerLagUnknown
        expr: max by (job, pipeline) (syncer_lag_known) == 0 unless on (job, pipeline) syncer_pipeline_state{state=~"paused|stopped|finished"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} cannot start or cannot reach a server; see syncer status."
      - alert: SyncerLagHigh
        expr: max by (job, pipeline) (syncer_lag_seconds) > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} is {{ $value | humanizeDuration }} behind."
      - alert: SyncerRetryingOften
        expr: sum by (job, pipeline) (increase(syncer_errors_total{kind="transient"}[15m])) > 20
        labels: {severity: warning}
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} keeps meeting faults; the leader's log names them."
      - alert: SyncerPausedLong
        expr: max by (job, pipeline) (syncer_pipeline_state{state="paused"}) == 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} is still paused, and its sources go on purging their binlogs."
      - alert: SyncerBinlogRunningOut
        expr: min by (job, pipeline, source) (syncer_source_retention_seconds) < 3600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Within an hour {{ $labels.source }} may purge changes that {{ $labels.pipeline }} has not applied."
      - alert: SyncerShardSkew
        expr: max by (job, pipeline, table) (syncer_write_skew_ratio) > 1.5
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "One shard of {{ $labels.table }} takes {{ $value | humanize }} times the mean of writes."
      - alert: SyncerRepairSuspended
        expr: max by (job, pipeline) (syncer_repair_suspended) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pipeline }} has differences over a threshold; see syncer differences."
      - alert: SyncerDifferencesRemain
        expr: max by (job, pipeline) (syncer_differences) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} has differences that are not being mended; see syncer differences."

  - name: syncer-cluster
    rules:
      - alert: SyncerNoLeader
        expr: max by (job) (syncer_leader) == 0 or absent(syncer_leader)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No member runs the pipelines; see syncer cluster."
      - alert: SyncerLeaderFlapping
        expr: sum by (job) (increase(syncer_leader_terms_total[15m])) > 5
        labels: {severity: warning}
        annotations:
          summary: "The lead keeps moving; look for a slow disk, network or CPU."
      - alert: SyncerDeadLetters
        expr: max by (job, pipeline) (syncer_dead_letters) > 0
        labels: {severity: warning}
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} has set rows aside that its target rejected; see syncer dead-letters."
      - alert: SyncerStrayWrites
        expr: max by (job, pipeline) (increase(syncer_stray_writes_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} has undone writes to the side that takes none; see syncer status and syncer kept."
      - alert: SyncerDualWritesFailing
        expr: max by (job, pipeline) (increase(syncer_failed_dual_writes_total[1h])) > 1000
        labels: {severity: warning}
        annotations:
          summary: "Applications cannot write the passive side of pipeline {{ $labels.pipeline }}; see their logs."
      - alert: SyncerCutoverFailing
        expr: max by (job, pipeline) (syncer_cutover_failing) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A fence, trigger or hook of pipeline {{ $labels.pipeline }} is not as it should be; see syncer status."
      - alert: SyncerMemberDown
        expr: min by (job, member) (syncer_member_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Member {{ $labels.member }} is unreachable or has no vote."
      - alert: SyncerMemberNotReady
        expr: syncer_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has not passed its checks or knows no leader; its log says which."
      - alert: SyncerFileDiffers
        expr: max by (job, member) (syncer_member_file_differs) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Member {{ $labels.member }} has another pipeline file than the cluster, so it cannot take over."
