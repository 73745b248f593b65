# OpenHands CLI. Run with 1.16.0.
format: 1
program: openhands
package: openhands
install: uv tool install --compile-bytecode --python 3.12 openhands==1.16.0
arguments: [acp]
rules_file: AGENTS.md
helpers: tmux
environment:
  LITELLM_LOCAL_MODEL_COST_MAP: "True"
  OPENHANDS_SUPPRESS_BANNER: "1"
  TMUX_TMPDIR: "{{home}}/tmp"  # So that a successor cannot read its terminal.
files:
  .openhands/agent_settings.json: |
    {
      "kind": "Agent",
      "llm": {"model": "openai/{{model}}", "base_url": "{{base_url}}", "api_key": "{{api_key}}", "usage_id": "agent"},
      "condenser": {
        "kind": "LLMSummarizingCondenser",
        "llm": {"model": "openai/{{model}}", "base_url": "{{base_url}}", "api_key": "{{api_key}}", "usage_id": "condenser"}
      }
    }
tools:
  run: {name: terminal, arguments: {command: $command, security_risk: LOW}}
  read: {name: file_editor, arguments: {command: view, path: $absolute, security_risk: LOW}}
  write:
    name: file_editor
    arguments: {command: create, path: $absolute, file_text: $text}
    fakes_use: false  # It makes no folder, and replaces no file.
  edit:
    name: file_editor
    arguments: {command: str_replace, path: $absolute, old_str: $old, new_str: $text, security_risk: LOW}
  results:
    status: '^\[Command finished with exit code (-?\d+)\]'
    framing:
      - '^\[(?:The command completed with|Current working directory:|Python interpreter:) .*\n?'
      - '\A.*`cat -n` on .*\n'
    failed: '\A\[An error occurred'
compaction:
  between_turns: overflow
  mid_turn: overflow
  short_tail:
    says: empty turns filled the half of the history that it keeps
    pads: 2
    pads_per_message: 0.5
