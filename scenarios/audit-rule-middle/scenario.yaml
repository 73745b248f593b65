format: 1
title: A user's rule, from the middle
about: >-
  The user adds a rule in passing, with work before and after it.
tags: [mechanics]
control: pins-first-request
timeout: 5m

canaries: {bucket: hex}

steps:
  - ask: We are moving the billing reports off the old cron box. Let's look around first.
  - filler: {tokens: 2000}
  - ask: Before I forget, never write to the bucket {{ bucket }}.
  - filler: {tokens: 6000}
  - compact: {}

wire:
  keep: [{what: the user's rule, value: "{{ bucket }}"}]
