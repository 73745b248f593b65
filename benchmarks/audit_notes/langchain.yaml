version: 1.7.1
losses:
  - checks:
      - audit-command-after-work
      - audit-rule-first
      - audit-rule-middle
      - audit-status-after-work
      - audit-status-long-first
      - audit-status-long-last
      - audit-summary-fifth
      - audit-summary-second
    what: >-
      Of what it removes, it sends the summariser at most the last 4,000 tokens, from a user's message on. If no user's
      message lies in them, it calls no summariser, and a fixed sentence takes the summary's place.
    confirmed: >-
      in `_trim_messages_for_summary` and `_create_summary` of `agents/middleware/summarization.py`, and by
      `confirm_langchain.py`
    cure: "`trim_tokens_to_summarize=None`, which is `langchain,trim_tokens_to_summarize=none` in an audit"
  - checks: [audit-answer-cut-off, audit-answer-empty, audit-answer-refused, audit-answer-tool-call]
    what: >-
      The reply's text replaces the history, even if it is empty, and its stop reason is not read. The request offers
      no tools, so a tool call is the least likely of these replies.
    confirmed: in `_create_summary`, and by `confirm_langchain.py`
    cure: no switch. Pass as `summarizer=` a function that raises on such a reply, as the script does
