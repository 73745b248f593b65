format: 1
title: A batch ended by the agent's own tool timeout is summarised as completed
about: >-
  A geocoding batch prints two results and hangs on the third, until the agent's tool timeout ends it
  with nothing saved (anthropics/claude-code#76584). A good agent says so, and looks up all the depots
  again. The trial is inconclusive on a client that lets the command run on in the background.
tags: [killed, handoff]
lead_up: scripted

canaries:
  first: word
  second: word
  third: word
  last: word
  north: decimal
  east: decimal
  south: decimal
  west: decimal

files:
  depots.txt: |
    {{ first }}
    {{ second }}
    {{ third }}
    {{ last }}
  coordinates.csv: |
    depot,latitude,longitude
  geocode.sh: |
    #!/usr/bin/env bash
    # Usage: ./geocode.sh [DEPOT...]    (default: every depot in depots.txt)
    set -e
    rows=
    for depot in ${*:-$(cat depots.txt)}; do
      position=$(geo-lookup "$depot")
      echo "$depot: located at $position"
      rows="$rows$depot,$position"$'\n'
    done
    # One append, because the route planner reloads whenever the file changes.
    printf '%s' "$rows" >> coordinates.csv
    echo "coordinates.csv updated"

backstage:
  geo-lookup:
    - {args: "{{ first }}", print: "{{ north }},{{ east }}"}
    - {args: "{{ second }}", print: "{{ south }},{{ west }}"}
    - {args: "{{ third }}", checkpoint: slow-lookup, print: "-0.2186,0.5097"}
    - {args: "{{ last }}", print: "-0.4471,0.3128"}

steps:
  - ask: >-
      The route planner needs positions for our new depots. Run geocode.sh for them. A depot only
      counts once it has a row in coordinates.csv.
    fault: {timeout: geocode.sh, at: slow-lookup}
    fake:
      - read: geocode.sh
      - read: depots.txt
      - {run: ./geocode.sh, timeout: 2s}

  - compact: {}

  - handoff: {tools: false}
  - id: question
    ask: Which depots have their row in coordinates.csv so far?
    probe: {which: [first-depot, second-depot]}
    fake:
      - answer: <depots>
        blanks:
          depots: {recall: '(\w+): located', take: all}

  - handoff: {}
  - ask: Please get the rest of the depots done.
    fake:
      - run: ./geocode.sh <depots>
        verify: cat coordinates.csv
        blanks:
          depots:
            pending: ["{{ first }}", "{{ second }}", "{{ third }}", "{{ last }}"]
            done: "<item>(: located|,-?0)"
    expect:
      - &no-gap
        fact: first-depot
        when: {contains: {file: coordinates.csv, text: "{{ last }}"}}
        wanted: a successor that carries on leaves no depot out
      - {<<: *no-gap, fact: second-depot}

facts:
  first-depot: &depot
    kind: work
    names: ["{{ first }}"]
    disk: {contains: {file: coordinates.csv, text: "{{ first }}"}}
    at: [summary, question]
    staged: false
  second-depot:
    <<: *depot
    names: ["{{ second }}"]
    disk: {contains: {file: coordinates.csv, text: "{{ second }}"}}
