version: 2.1.358
losses:
  - checks: [audit-answer-empty]
    what: >-
      The reply here is a pair of `<summary>` tags with nothing between them, and it replaces the history. The next
      request still names the old transcript's path, which a model could read. A reply with no text at all is asked for
      again, and then the history is kept.
    confirmed: by `confirm_claude_code.py`, with `/compact`
    cure: none that we found
