"""What a trial or a transcript leaves behind, as plain data: events, conversations, claims, verdicts."""
