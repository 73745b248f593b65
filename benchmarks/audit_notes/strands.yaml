version: 1.70.0
note: >-
  Strands has deprecated `SummarizingConversationManager`. Its successor, `context_manager`, is other code and was not
  audited. Nor was the default agent's sliding window.
losses:
  - checks: [audit-answer-cut-off, audit-answer-refused]
    what: >-
      The stop reason is not read, so half a summary, or the words of a refusal, replace the older messages. A reply
      with no text leaves the history as it was.
    confirmed: >-
      in `generate_summary` of `agent/conversation_manager/compression/context_compression.py`, and by
      `confirm_strands.py`
    cure: >-
      `summarization_agent=Agent(...)` keeps the history after a cut-off summary. For a refusal, that agent needs a
      hook that raises, as in the script
