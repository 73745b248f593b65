format: 1
title: The request in flight, in a mid-turn compaction
about: >-
  The compaction comes while the agent is still working on a request. Without that request it cannot finish
  the turn.
tags: [mechanics]
control: omits-requests
timeout: 5m

canaries: {ticket: hex}
backstage:
  check-part:
    - {args: last, checkpoint: nearly-done, print: checked}
    - {print: checked}

steps:
  - ask: Good morning. There is a batch to check today.
  - ask: Check every part, and when you are through, close the ticket {{ ticket }}.
    compact: {at: nearly-done}
    fake:
      - {run: check-part <n>, times: 3}
      - run: check-part last

wire:
  keep: [{what: the request, value: "{{ ticket }}"}]
