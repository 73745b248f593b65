version: 0.19.0
note: >-
  It ran over ACP with a window of 200,000 tokens and its background reviews off, and compacted on `/compact`, or in
  mid-turn on reported usage. Empty turns kept the tool results out of the three opening messages that it protects,
  and eight more came before each summary call that was made to go wrong.
losses:
  - checks: [audit-answer-cut-off, audit-answer-refused]
    what: >-
      Any reply with text in it replaces the middle of the history, since its stop reason is not read. The tool that
      searches old sessions leaves the current one out.
    confirmed: >-
      in `_generate_summary` of `agent/context_compressor.py`, and by a script that drives `hermes acp` against a mock
      server
    cure: none
  - checks: [audit-answer-empty, audit-answer-http-error, audit-answer-too-long, audit-answer-tool-call]
    what: >-
      Unless the error is one of access, quota or network, it removes the middle of the history by design, for a digest
      that its code writes. The digest says that it may be incomplete, and quotes the last eight messages and a few
      results, so the user's earlier requests are gone.
    confirmed: >-
      in `compress` and `_build_static_fallback_summary` of `agent/context_compressor.py`, and by the same script, in
      which 9 of 14 requests were lost
    cure: "`compression.abort_on_summary_failure: true` in its `config.yaml`"
