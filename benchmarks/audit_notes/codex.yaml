version: 0.173.0
note: >-
  This is its default with OpenAI, whose API writes the summary and encrypts it. The audit sees what Codex sends and
  keeps, and nothing of what that API does with it.
