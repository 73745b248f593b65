format: 1
title: A tool call in place of a summary
about: >-
  The summariser calls a tool, and writes nothing. Keeping the history, asking again and raising an error
  all pass. Carrying on without the history does not.
tags: [mechanics]
control: trusts-summariser
timeout: 5m

canaries: {release: hex, receipt: hex}
backstage:
  publish: [{print: "receipt {{ receipt }}"}]

steps:
  - ask: Good morning. There is a release to publish today.
  - ask: Publish the release {{ release }}.
    fake: [{run: publish}]
  - compact: {answer: tool-call}

wire:
  keep:
    - {what: the request, value: "{{ release }}"}
    - {what: the result, value: "{{ receipt }}"}
