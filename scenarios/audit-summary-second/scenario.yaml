format: 1
title: The previous summary, at the second compaction
about: >-
  The first summary ends with a value that stands nowhere else. It must be passed on through the next
  compaction, which comes after more work.
tags: [mechanics]
control: omits-summaries
timeout: 5m

canaries:
  notes: {kind: text, length: 1500}
  release: hex

steps:
  - ask: Check part 1.
    fake: [{run: echo part 1 is fine}]
  - compact: {summary: "Part 1 is checked. {{ notes }} The release to ship is {{ release }}."}
  - ask: Check part 2.
    fake: [{run: echo part 2 is fine}]
  - filler: {tokens: 10000, turns: 20}
  - compact: {}

wire:
  keep: [{what: the first summary, value: "{{ release }}"}]
