"""The stages that all kinds of subject share: from Markdown to clauses with their cues."""
