"""The agent whose loop is ours, for any wire format, and the tools that it lends to agents in Python."""
