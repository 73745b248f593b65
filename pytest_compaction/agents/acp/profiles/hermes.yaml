# Hermes Agent. Run with 0.19.0.
format: 1
program: hermes
package: hermes-agent
install: uv tool install --compile-bytecode --python 3.12 'hermes-agent[acp]==0.19.0'
arguments: [acp]
rules_file: AGENTS.md
files:
  .hermes/config.yaml: |
    model:
      provider: custom
      default: "{{model}}"
      base_url: "{{base_url}}"
      api_key: "{{api_key}}"
      context_length: 200000
    compression: { {{tail}} }
    # Every ten turns a copy of the agent would review the history, in requests that look like turns.
    memory: {nudge_interval: 0}
    skills: {creation_nudge_interval: 0}
    security:
      allow_lazy_installs: false
      tirith_enabled: false
tools:
  run: {name: terminal, arguments: {command: $command, timeout: $timeout, background: $background}}
  read: {name: read_file, arguments: {path: $path, offset: $offset}}
  write: {name: write_file, arguments: {path: $path, content: $text}}
  edit: {name: patch, arguments: {mode: replace, path: $path, old_string: $old, new_string: $text}}
  results:
    status: '"exit_code": (?!-1\b)(-?\d+)'  # -1 stands for a command that it refused to run.
    failed: '"error": "'
    missing: '"error": ".*(?:not found|Failed to read file)'
    numbering: '^\d+\|'
compaction:
  command: /compact
  between_turns: [command, overflow]
  mid_turn: [usage, overflow]
  changed: its background reviews of memory and skills are off
  kept_head: 2  # Three messages.
  pads_before_failure: 8  # It keeps eight messages, and its stand-in for a summary quotes eight more.
  short_tail:
    says: protect_last_n is 2 and protect_first_n is 0, and two empty turns came first
    values:
      tail: "protect_last_n: 2, protect_first_n: 0"
    pads: 2
