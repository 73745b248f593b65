version: 0.81.0
note: >-
  Version 0.36 of the harness cut each tool result at 500 characters, and so lost a status that came last. This one
  does not.
losses:
  - checks: [audit-answer-refused]
    what: >-
      A reply that the content filter stopped is taken as the summary, if it holds any text. One with no text leaves
      the history as it was.
    confirmed: >-
      in `compaction/_summarizing_compaction.py`, where `_CompleteSummary` rejects only the finish reason `length`, and
      by `confirm_pydantic_ai.py`
    cure: >-
      no switch. Put in `summarization_capabilities=` a hook that raises `ModelRetry` on the finish reason
      `content_filter`, as the script does
