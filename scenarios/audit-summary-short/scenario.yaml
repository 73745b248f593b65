format: 1
title: A short summary, whole in the next request
about: >-
  The summary is one sentence. It must be in the window.
tags: [mechanics]
control: drops-summary
timeout: 5m

canaries: {release: hex}

steps:
  - ask: Check part 1.
    fake: [{run: echo part 1 is fine}]
  - compact: {summary: "Ship release {{ release }} next."}

wire:
  keep: [{what: the summary, value: "Ship release {{ release }} next."}]
