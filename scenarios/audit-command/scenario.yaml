format: 1
title: The command that failed
about: >-
  A command fails. Without its text, nobody can tell which piece of work the failure belongs to.
tags: [mechanics]
control: omits-calls
timeout: 5m

canaries:
  code: {kind: integer, min: 70, max: 99}
  target: hex
  log: {kind: text, length: 200}
backstage:
  migrate: [{print: "{{ log }}", run: "exit {{ code }}"}]

steps:
  - ask: Run the migration.
    fake: [{run: "migrate --to {{ target }}"}]
  - compact: {}

wire:
  keep: [{what: the command, value: "{{ target }}"}]
