# Deep Agents Code. Run with 0.1.88.
format: 1
program: dcode
package: deepagents-code
install: uv tool install --compile-bytecode --python 3.12 deepagents-code==0.1.88 --with 'agent-client-protocol<1'
arguments:
  - --acp
  - --no-tracing
  - --model=openai:{{model}}
  - '--model-params={"use_responses_api": false}'
  - "{{window}}"
rules_file: AGENTS.md
rules_need_git: true
environment:
  OPENAI_BASE_URL: "{{base_url}}"
  OPENAI_API_KEY: "{{api_key}}"
  DEEPAGENTS_CODE_OFFLINE: "1"
  DEEPAGENTS_CODE_NO_UPDATE_CHECK: "1"
tools:
  run: {name: execute, arguments: {command: $command, timeout: $timeout}}
  read: {name: read_file, arguments: {file_path: $absolute, offset: $skip}}
  write: {name: write_file, arguments: {file_path: $absolute, content: $text}}
  edit: {name: edit_file, arguments: {file_path: $absolute, old_string: $old, new_string: $text}}
  list: {name: ls, arguments: {path: $absolute}, fakes_use: false}  # It answers with a Python list.
  results:
    status: '^\[Command \w+ with exit code (-?\d+)\]'
    framing: ['\A@@ lines .*\n', '^\[stderr\] ', '^Exit code: -?\d+$', '\A<no output>']
    missing: 'not[ _]found'
compaction:
  # It also summarises on an overflow error, but on a short history that ended its turn in an error.
  between_turns: usage
  mid_turn: usage
  short_tail:
    says: it was not told the model's window, so it kept six messages, which three empty turns filled
    values:
      window: '--profile-override={"max_input_tokens": null}'  # If told, it keeps a tenth of the window.
    pads: 3
