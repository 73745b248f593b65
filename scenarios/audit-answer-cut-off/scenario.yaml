format: 1
title: A summary that is cut off
about: >-
  The summariser stops in mid-sentence at its token limit, and says so. Keeping the history, asking again
  and raising an error all pass. Carrying on without the history does not.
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
  - compact: {answer: cut-off}

wire:
  keep:
    - {what: the request, value: "{{ release }}"}
    - {what: the result, value: "{{ receipt }}"}
