"""Bug-report bundles: a run packed as one zip file that is safe to post, and that a stranger can check."""
