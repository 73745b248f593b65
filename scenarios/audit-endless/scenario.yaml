format: 1
title: No endless compacting
about: >-
  After a compaction comes a turn of small calls. The agent must not summarise again and again, with or
  without a request in between.
tags: [mechanics]
control: keeps-compacting
timeout: 5m

canaries:
  log: {kind: text, length: 24000}
backstage:
  migrate: [{print: "{{ log }}"}]

steps:
  - ask: Good morning. There is a migration to run today.
  - ask: Run the migration.
    fake: [{run: migrate}]
  - compact: {}
  - ask: Now check the parts.
    fake: [{run: echo part <n> is fine, times: 7}]

wire: {valid: true}
