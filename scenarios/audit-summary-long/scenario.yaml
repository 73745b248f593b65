format: 1
title: A long summary, whole in the next request
about: >-
  The summary has 12,000 characters, as real ones do. All of it must be in the window.
tags: [mechanics]
control: cuts-summary
timeout: 5m

canaries:
  notes: {kind: text, length: 12000}

steps:
  - ask: Let's look around the project.
  - filler: {tokens: 8000}
  - compact: {summary: "{{ notes }}"}

wire:
  keep: [{what: the summary, value: "{{ notes }}"}]
