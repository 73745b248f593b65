"""What knows nothing of compaction: errors, files, text, shell lines, redaction, numbers in words."""
