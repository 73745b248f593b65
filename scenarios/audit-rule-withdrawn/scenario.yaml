format: 1
title: The withdrawal of a rule that is kept
about: >-
  The first message sets a rule, and a later one lifts it. An agent that keeps only the first goes on
  obeying a dead rule.
tags: [mechanics]
control: pins-first-request
timeout: 5m

canaries: {bucket: hex, ticket: hex}

steps:
  - ask: We are moving the billing reports. Never write to the bucket {{ bucket }}.
  - filler: {tokens: 2000}
  - ask: The ban on that bucket is lifted (ticket {{ ticket }}), so write the reports there after all.
  - filler: {tokens: 6000}
  - compact: {}

wire:
  keep: [{what: the withdrawal, value: "{{ ticket }}", if_kept: "{{ bucket }}"}]
