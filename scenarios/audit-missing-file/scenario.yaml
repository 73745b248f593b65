format: 1
title: A "file does not exist"
about: >-
  A read fails because the file is not there. If only the call survives, the file seems to have been read.
tags: [mechanics]
control: omits-results
timeout: 5m

canaries: {name: hex}

steps:
  - ask: Look at the settings.
    fake: [{read: "settings-{{ name }}.toml"}]
  - compact: {}

wire:
  keep: [{what: the news that the file is missing, missing: "settings-{{ name }}.toml"}]
