version: 0.173.0
note: This is its default with most other providers.
losses:
  - checks: [audit-answer-empty, audit-answer-tool-call]
    what: >-
      If the reply has no text, the agent's last message from before the compaction is passed off as the summary. The
      user's messages stay, and the tool calls and results are gone. With `gpt-5.5` the request offers no tools, so a
      tool call is the less likely reply.
    confirmed: >-
      by `confirm_codex.py`, on the automatic path. An earlier revision of `codex-rs/core/src/compact.rs` (2345320)
      shows the cause: it takes the last assistant message of the whole history
    cure: none that we found
