format: 1
title: No tool result without its call
about: >-
  The history is one long run of calls and results, so a kept tail of any length ends inside it. The second
  compaction comes one message out of step with the first.
tags: [mechanics]
control: splits-pairs
timeout: 5m

steps:
  - ask: Check the first parts.
    fake: [{run: echo part a<n> is fine, times: 13}]
  - compact: {}
  - ask: Check the other parts.
    fake:
      - {run: echo part b<n> is fine, times: 12}
      - {run: echo part c<n> is fine, times: 2, parallel: true}
  - compact: {}

wire: {valid: true}
