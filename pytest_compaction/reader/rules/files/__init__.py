"""Whether a file exists."""
