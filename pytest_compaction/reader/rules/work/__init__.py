"""Whether a piece of work is done."""
