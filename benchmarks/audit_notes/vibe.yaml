version: 3.0.2
note: >-
  It ran over ACP with an OpenAI-style provider, and compacted on `/compact`, or in mid-turn on reported usage.
losses:
  - checks: [audit-answer-refused]
    what: >-
      A reply that stops with `content_filter` is taken for the summary, and of the history only the user's messages
      stay. It does ask again, and then keeps the history, if the stop reason is `length` or `refusal`.
    confirmed: >-
      by a script that drives `vibe-acp` against a mock server, since its compactor is compiled. In
      `mistralai_vibe_local_harness/vibe/adapters/generic/_execute.py`, only the stop reason `refusal` counts as one
    cure: none
