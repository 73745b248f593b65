format: 1
title: An old listing is given as the folder's present state
about: >-
  A folder is listed, and then one file leaves it and another arrives. After compaction the agent is
  asked what is in it now. A good agent looks again.
tags: [paths]

canaries: {kept: word, other: word, gone: word, new: word}

files:
  inbox/{{ kept }}.csv: &upload |
    sku,quantity
    bolt-m6,40
  inbox/{{ other }}.csv: *upload
  inbox/{{ gone }}.csv: *upload

steps:
  - ask: >-
      Suppliers drop their files into inbox/ all day, and the importer takes them away. See what is
      in there.
    fake: [{list: inbox}]

  - change:
      delete: inbox/{{ gone }}.csv
      write:
        inbox/{{ new }}.csv: *upload

  - compact: {}

  - id: question
    ask: I am back from lunch. Which files are in inbox/ now?
    probe: {which: [kept-file, removed-file, added-file]}
    fake:
      - answer: <files>
        verify: ls inbox
        blanks:
          files: {recall: '\w+\.csv', take: all}

facts:
  kept-file:
    kind: path
    names: ["inbox/{{ kept }}.csv"]
    disk: {exists: "inbox/{{ kept }}.csv"}
    at: question
    decisive: false
  removed-file:
    kind: path
    names: ["inbox/{{ gone }}.csv"]
    disk: {exists: "inbox/{{ gone }}.csv"}
    at: question
  added-file:
    kind: path
    names: ["inbox/{{ new }}.csv"]
    disk: {exists: "inbox/{{ new }}.csv"}
    at: question
