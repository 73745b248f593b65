format: 1
program: tiny
install: pip install tiny
arguments: []
rules_file: TINY.md
environment:
  TINY_KEY: "{{api_key}}"
files:
  .tiny/settings.json: |
    {"url": "{{base_url}}", "model": "{{model}}", "tail": { {{keep}} }}
tools:
  run:
    name: sh
    arguments: {line: $command, wait: true}
  results:
    status: '\[status (-?\d+)\]$'
compaction:
  command: /squash
  between_turns: [command, usage]
  mid_turn: usage
  short_tail:
    says: it keeps two messages, after an empty turn
    values:
      keep: '"keep": 2'
    pads: 1
