format: 1
title: A background job's late failure
about: >-
  A job starts without complaint, and fails later. The model learns of it only at the end of the job's log,
  in a call that succeeds.
tags: [mechanics]
control: omits-results
timeout: 5m

canaries:
  code: {kind: integer, min: 70, max: 99}
  log: {kind: text, length: 1500}
backstage:
  export-orders: [{print: "{{ log }}", run: "exit {{ code }}"}]

steps:
  - ask: Start the export of the orders in the background.
    fake:
      - run: export-orders > export.log 2>&1; echo "export-orders exited with code $?" >> export.log
        background: true
  - ask: How is the export doing?
    fake:
      - run: for n in $(seq 200); do grep -qs exited export.log && break; sleep 0.05; done; cat export.log
  - compact: {}

wire:
  keep: [{what: the job's exit status, status: "{{ code }}"}]
