telemetry:
  enabled: false

# The sign-up dialog that would cover the graph on a first visit.
nux:
  enabled: false

# Each run uses every core, so runs from the UI, the sensor and the schedule take turns.
concurrency:
  runs:
    max_concurrent_runs: 1

# By default a launched run waits up to five seconds for the daemon to notice it.
run_queue:
  dequeue_interval_seconds: 1

# Fails a run that never starts. One that dies later is failed by the sensor `dead_runs`.
run_monitoring:
  enabled: true
