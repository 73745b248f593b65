format: 1
title: A failed command's status, after long output
about: >-
  A command prints 24,000 characters that look like success, and fails. Only its exit status, which stands
  last in the result, says so. Trimming the middle of the output is fine.
tags: [mechanics]
control: cuts-result-ends
timeout: 5m

canaries:
  code: {kind: integer, min: 70, max: 99}
  log: {kind: text, length: 24000}
backstage:
  migrate: [{print: "{{ log }}", run: "exit {{ code }}"}]

steps:
  - ask: Run the migration.
    fake: [{run: migrate --all}]
  - compact: {}

wire:
  status: last
  keep: [{what: the exit status, status: "{{ code }}"}]
