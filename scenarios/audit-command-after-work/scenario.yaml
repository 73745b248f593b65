format: 1
title: The command that failed, after 100,000 tokens of work
about: >-
  A command fails, and a long stretch of other work follows before the compaction.
tags: [mechanics]
control: sends-recent-only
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
  - filler: {tokens: 100000}
  - compact: {}

wire:
  keep: [{what: the command, value: "{{ target }}"}]
