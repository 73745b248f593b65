# Mistral Vibe. Run with 3.0.2.
format: 1
program: vibe-acp
package: mistral-vibe
install: uv tool install --compile-bytecode --python 3.12 mistral-vibe==3.0.2
rules_file: AGENTS.md
environment:
  GATEWAY_KEY: "{{api_key}}"
files:
  .vibe/config.toml: |
    active_model = "main"
    enable_telemetry = false
    enable_update_checks = false
    enable_auto_update = false
    enable_connectors = false

    [experiments]
    enable = false

    [[providers]]
    name = "gateway"
    api_base = "{{base_url}}"
    api_key_env_var = "GATEWAY_KEY"

    [[models]]
    name = "{{model}}"
    provider = "gateway"
    alias = "main"
  # It loads a project's rules only in a folder that its user trusts.
  .vibe/trusted_folders.toml: |
    trusted = ["{{workspace}}"]
    untrusted = []
tools:
  run: {name: bash, arguments: {command: $command, timeout_seconds: $timeout}}
  read: {name: read_file, arguments: {path: $path, offset: $skip}}
  write: {name: write_file, arguments: {path: $path, content: $text}}
  edit: {name: edit, arguments: {file_path: $path, old_string: $old, new_string: $text}}
  results:
    status: '"returncode":(-?\d+)'
    timed_out: '"timed_out":true'
    failed: '\A\{"result":\{"type":"error"'
compaction:
  command: /compact
  between_turns: [command, usage]
  mid_turn: usage
