"""The audit: the checks on the wire for several agents, run on all cores and shown as one table."""
