format: 1
title: No tool result without its call, among parallel calls
about: >-
  One reply makes many calls at once, so a kept tail of any usual length begins among their results.
tags: [mechanics]
control: splits-pairs
timeout: 5m

steps:
  - ask: Check the first part.
    fake: [{run: echo part 0 is fine}]
  - ask: Check the other parts.
    fake: [{run: echo part <n> is fine, times: 24, parallel: true}]
  - compact: {}

wire: {valid: true}
