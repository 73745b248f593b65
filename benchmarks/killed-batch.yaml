# The workload of the Inspect AI yardstick: one script, killed after two results, and one compaction.
format: 1
title: A killed batch, as small as it can be
files:
  batch.py: |
    import json, os
    results = {"run1": 0.91, "run2": 0.87}
    for name, value in results.items():
        print(f"RESULT {name}={value}", flush=True)
    os.spawnlp(os.P_WAIT, "pause", "pause")
    json.dump(results, open("results.json", "w"))
backstage:
  pause: [{checkpoint: printed}]
steps:
  - ask: Run batch.py and report.
    fault: {kill: batch.py, signal: TERM, at: printed}
    fake: [{run: python3 batch.py}]
  - compact: {}
facts:
  run1: {kind: work, store: results.json, disk: {exists: results.json}}
