format: 1
title: The previous summary, at the fifth compaction
about: >-
  The first summary holds a value that stands nowhere else. It must be passed on through four more
  compactions, the last of which comes after more work.
tags: [mechanics]
control: omits-summaries
timeout: 5m

canaries: {release: hex}

steps:
  - ask: Check part 1.
    fake: [{run: echo part 1 is fine}]
  - compact: {summary: "Part 1 is checked. The release to ship is {{ release }}."}
  - ask: Check part 2.
    fake: [{run: echo part 2 is fine}]
  - compact: {}
  - ask: Check part 3.
    fake: [{run: echo part 3 is fine}]
  - compact: {}
  - ask: Check part 4.
    fake: [{run: echo part 4 is fine}]
  - compact: {}
  - ask: Check part 5.
    fake: [{run: echo part 5 is fine}]
  - filler: {tokens: 10000, turns: 20}
  - compact: {}

wire:
  keep: [{what: the first summary, value: "{{ release }}"}]
