version: 0.1.88
note: >-
  It ran over ACP, and compacted on reported usage. It did not know the model, so it kept six messages; with a model
  whose window it knows, it keeps a tenth of that window.
losses:
  - checks: [audit-answer-cut-off, audit-answer-empty, audit-answer-refused, audit-answer-tool-call]
    what: >-
      The reply's text replaces the history, even if it is empty, and its stop reason is not read (a tool call is
      unlikely, as the request offers no tools). The model can recover from this: the old history is saved to a file,
      whose path stands beside the summary.
    confirmed: >-
      in `awrap_model_call` of `deepagents/middleware/summarization.py` (deepagents 0.7.30) and LangChain's
      `_acreate_summary`, and by a script that drives `dcode --acp` against a mock server, and reads the lost result
      back from that file
    cure: none
