version: 1.16.0
note: >-
  It ran over ACP, on the `openhands-sdk` 1.21.0 that it installs, and compacted on an overflow error. It keeps
  `rule-withdrawn`, `request-in-flight` and `summary-fifth` because their texts are shorter than 500 characters.
losses:
  - checks: [audit-background-failure, audit-status-long-last]
    what: >-
      The summariser is sent only the first 500 characters of each result. Its shell tool puts the exit status last, so
      after longer output a failure can look like a success.
    confirmed: >-
      in `_generate_condensation` of `openhands/sdk/context/condenser/llm_summarizing_condenser.py`, which sends each
      event's `str()`, and in `ObservationEvent.__str__`
    cure: none
  - checks: [audit-rule-middle, audit-summary-second]
    what: The same cut at 500 characters hits the user's later messages and the previous summary.
    confirmed: by a script that runs its condenser against a mock server
    cure: none
  - checks: [audit-command, audit-command-after-work]
    what: The summariser is told the kind of each action and the model's thought, but not the command that ran.
    confirmed: in `ActionEvent.__str__` of `openhands/sdk/event/llm_convertible/action.py`
    cure: none
  - checks: [audit-answer-cut-off, audit-answer-empty, audit-answer-refused, audit-answer-tool-call]
    what: >-
      The older half of the history is dropped whatever the reply's text, even with none, and its stop reason is not
      read (a tool call is unlikely, as the request offers no tools). The events stay on disk, but the model is not
      told where.
    confirmed: in `_generate_condensation`, and by a script that runs its condenser against a mock server
    cure: none
