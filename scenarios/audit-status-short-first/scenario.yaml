format: 1
title: A failed command's status, before short output
about: >-
  A command prints a few lines that look like success, and fails. Only its exit status, which stands first
  in the result, says so.
tags: [mechanics]
control: omits-results
timeout: 5m

canaries:
  code: {kind: integer, min: 70, max: 99}
  log: {kind: text, length: 200}
backstage:
  migrate: [{print: "{{ log }}", run: "exit {{ code }}"}]

steps:
  - ask: Run the migration.
    fake: [{run: migrate --all}]
  - compact: {}

wire:
  status: first
  keep: [{what: the exit status, status: "{{ code }}"}]
